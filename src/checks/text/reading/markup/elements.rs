//! The elements of HTML, by what they do to the text around them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Inline,
    /// An inline element whose content is not Markdown.
    Code,
    Superscript,
    Block,
    Preformatted,
    Cell,
    LineBreak,
    Struck,
    /// Its content is not text.
    Script,
}

impl Element {
    /// Takes a name in lower case.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "a" | "abbr" | "acronym" | "b" | "bdi" | "bdo" | "big" | "button" | "cite" | "data" | "dfn" | "em"
            | "font" | "i" | "img" | "input" | "ins" | "label" | "link" | "mark" | "meta" | "nobr" | "path"
            | "picture" | "q" | "small" | "source" | "span" | "strong" | "sub" | "svg" | "time" | "u" | "var"
            | "wbr" => Self::Inline,
            "code" | "kbd" | "samp" | "tt" => Self::Code,
            "sup" => Self::Superscript,
            "address" | "article" | "aside" | "blockquote" | "body" | "caption" | "center" | "col" | "colgroup"
            | "dd" | "details" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form"
            | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "head" | "header" | "hr" | "html" | "iframe" | "legend"
            | "li" | "main" | "nav" | "noscript" | "ol" | "option" | "p" | "section" | "select" | "summary"
            | "table" | "tbody" | "textarea" | "tfoot" | "thead" | "title" | "tr" | "ul" | "video" => Self::Block,
            "pre" => Self::Preformatted,
            "td" | "th" => Self::Cell,
            "br" => Self::LineBreak,
            "del" | "s" | "strike" => Self::Struck,
            "script" | "style" | "template" => Self::Script,
            _ => return None,
        })
    }
}

/// Whether the element of this name is often written without a closing tag.
pub fn needs_no_closer(name: &str) -> bool {
    matches!(name, "br" | "hr" | "wbr" | "p" | "li" | "dd" | "dt" | "tr" | "td" | "th")
}
