//! A PDF as lines of text, with a form feed after each page.
//!
//! This takes the library's lines and not its Markdown, which leaves out pages that it mistakes for
//! garbled, such as tables of contents, and rearranges text that it takes for a table.

mod lines;
mod spacing;

use anyhow::{Context, anyhow, bail, ensure};
use lopdf::{Document, ObjectId};
use pdf_inspector::{OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError, TextItem, extractor::ItemType};

use super::Converted;

const ENCRYPTED: &str = "it is encrypted; save a copy without the password";
/// How far from the file's end its end marker may stand.
const TRAILER_BYTES: usize = 1024;
/// The share of a page's height, at its top and its bottom, where a scanner stamps a date or a number.
const MARGIN: f32 = 0.1;
/// More letters than a stamp has, and a font size that only a title has.
const STAMP_LETTERS: usize = 40;
const TITLE_POINTS: f32 = 18.0;
/// A page that draws more than this and has no text shows an inline image, or letters as outlines.
const BLANK_PAGE_BYTES: usize = 2048;
const PAGES_NAMED: usize = 10;
const NEEDED_PARTS: [&[u8]; 7] =
    [b"Resources", b"Encoding", b"ToUnicode", b"FontDescriptor", b"FontFile", b"FontFile2", b"FontFile3"];

struct Page {
    number: u32,
    width: f32,
    height: f32,
    content_bytes: usize,
    image_area: f32,
    texts: Vec<TextItem>,
}

pub fn convert(bytes: &[u8]) -> anyhow::Result<Converted> {
    let detected = pdf_inspector::detect_pdf_type_mem(bytes).map_err(explain)?;
    let document = load(bytes)?;
    let mut pages = whole_pages(&document)?;
    for item in spacing::extract(bytes, document).map_err(explain)? {
        let page = pages.get_mut(item.page.saturating_sub(1) as usize).context("its pages are damaged")?;
        match item.item_type {
            ItemType::Image => page.image_area += item.width * item.height,
            ItemType::Link(_) => {}
            // A line that is struck out keeps its mark. An underline changes no meaning.
            ItemType::Text | ItemType::FormField => page.texts.push(TextItem { is_underline: false, ..item }),
        }
    }
    refuse_any(&pages, Page::is_scanned, "scanned, or a picture without text, and would need OCR")?;

    // The detector suspects any font without a map to Unicode. Extraction shows whether it could be read.
    let suspects: Vec<u32> = (detected.ocr_reasons_by_page.iter())
        .filter(|(_, reasons)| reasons.iter().any(|reason| reason == OCR_REASON_SUSPECTED_GARBLED_TEXT))
        .map(|(number, _)| number.saturating_sub(1))
        .collect();
    let mut garbled = Vec::new();
    if !suspects.is_empty() {
        garbled = pdf_inspector::extract_pages_markdown_mem(bytes, Some(&suspects)).map_err(explain)?.pages_needing_ocr;
    }
    let is_garbled = |page: &Page| garbled.contains(&page.number) || page.has_unknown_letters();
    refuse_any(&pages, is_garbled, "in a font whose letters cannot be read, and would need OCR")?;

    let (mut body, mut title) = (String::new(), None);
    for page in pages {
        let lines = lines::of(page.texts);
        title = title.or_else(|| lines::largest(&lines));
        lines::write_page(&lines, &mut body);
    }
    Ok(Converted { body, title: title.unwrap_or_default() })
}

fn explain(error: PdfError) -> anyhow::Error {
    match error {
        PdfError::Encrypted => anyhow!(ENCRYPTED),
        error => anyhow!("it is damaged, or not a PDF ({error})"),
    }
}

fn load(bytes: &[u8]) -> anyhow::Result<Document> {
    let ending: Vec<u8> = bytes.iter().rev().copied().skip_while(|&byte| byte == 0).take(TRAILER_BYTES).collect();
    ensure!(memchr::memmem::find(&ending, b"FOE%%").is_some(), "it is damaged: its end is cut off");
    let document = Document::load_mem(bytes).context("it is damaged")?;
    ensure!(!document.is_encrypted(), ENCRYPTED);
    Ok(document)
}

/// The pages, still without their text. The library would take what is left of a damaged file for the whole.
fn whole_pages(document: &Document) -> anyhow::Result<Vec<Page>> {
    ensure!(!has_lost_part(document), "it is damaged: a font or another part of a page is missing");
    let ids = document.get_pages();
    let declared =
        || document.catalog()?.get_deref(b"Pages", document)?.as_dict()?.get_deref(b"Count", document)?.as_i64();
    let declared = declared().unwrap_or_default();
    ensure!(ids.len() as i64 >= declared, "it is damaged: only {} of its {declared} pages can be read", ids.len());
    let mut pages = Vec::new();
    for (number, id) in ids {
        for content in document.get_page_contents(id) {
            let stream = document.get_object(content).and_then(|object| object.as_stream());
            ensure!(stream.is_ok(), "it is damaged: the content of page {number} is missing");
        }
        let (width, height) = size(document, id).unwrap_or((612.0, 792.0));
        let content_bytes = document.get_page_content(id).len();
        pages.push(Page { number, width, height, content_bytes, image_area: 0.0, texts: Vec::new() });
    }
    Ok(pages)
}

/// Without its font's tables, text would be read as other letters.
fn has_lost_part(document: &Document) -> bool {
    let is_lost = |id: ObjectId| document.reference_table.get(id.0).is_some() && !document.has_object(id);
    let mut entries = document.objects.values().filter_map(|object| object.as_dict().ok()).flatten();
    entries.any(|(key, value)| NEEDED_PARTS.contains(&key.as_slice()) && value.as_reference().is_ok_and(is_lost))
}

/// A page may inherit its box from the nodes above it.
fn size(document: &Document, page: ObjectId) -> Option<(f32, f32)> {
    let nodes = std::iter::successors(document.get_dictionary(page).ok(), |node| {
        node.get_deref(b"Parent", document).ok()?.as_dict().ok()
    });
    let corners = nodes.take(32).find_map(|node| {
        node.get_deref(b"CropBox", document).or_else(|_| node.get_deref(b"MediaBox", document)).ok()
    })?;
    let corner = |index: usize| corners.as_array().ok()?.get(index)?.as_float().ok();
    Some(((corner(2)? - corner(0)?).abs(), (corner(3)? - corner(1)?).abs()))
}

impl Page {
    fn is_scanned(&self) -> bool {
        let letters = |item: &TextItem| item.text.chars().filter(|letter| letter.is_alphanumeric()).count();
        let image_share = self.image_area / (self.width * self.height);
        if self.texts.iter().all(|item| letters(item) == 0) {
            // A cover may have a large logo.
            let logo_share = if self.number == 1 { 0.5 } else { 0.1 };
            return image_share > logo_share || self.content_bytes > BLANK_PAGE_BYTES;
        }
        let body = || self.texts.iter().filter(|item| (MARGIN..1.0 - MARGIN).contains(&(item.y / self.height)));
        let has_title = body().any(|item| item.font_size >= TITLE_POINTS && item.rotation == 0.0 && letters(item) > 0);
        image_share > 0.6 && !has_title && body().map(letters).sum::<usize>() < STAMP_LETTERS
    }

    /// A few are bullets and formulas. More than a fifth are words.
    fn has_unknown_letters(&self) -> bool {
        let letters = || self.texts.iter().flat_map(|item| item.text.chars()).filter(|letter| !letter.is_whitespace());
        let is_unknown = |letter: &char| letter.is_control() || matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{fffd}');
        letters().filter(is_unknown).count() * 5 > letters().count()
    }
}

fn refuse_any(pages: &[Page], is_unreadable: impl Fn(&Page) -> bool, cause: &str) -> anyhow::Result<()> {
    let numbers: Vec<String> =
        pages.iter().filter(|page| is_unreadable(page)).map(|page| page.number.to_string()).collect();
    let total = pages.len();
    match numbers.len() {
        0 => Ok(()),
        count if count == total => bail!("it is {cause}"),
        1 => bail!("page {} of {total} is {cause}", numbers[0]),
        count if count <= PAGES_NAMED => bail!("each of the pages {} of {total} is {cause}", numbers.join(", ")),
        count => bail!("each of {count} pages of {total}, from page {}, is {cause}", numbers[0]),
    }
}
