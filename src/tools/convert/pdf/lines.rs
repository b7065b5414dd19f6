//! A page's runs of text as lines, with the lines that were wrapped joined again.

use pdf_inspector::{
    TextItem,
    extractor::{TextLine, group_into_lines_preserving_all_text},
};

// Gaps, in font sizes: between words, between a table's cells, and between the baselines of two paragraphs.
const WORD_GAP: f32 = 0.2;
const CELL_GAP: f32 = 1.5;
const PARAGRAPH_GAP: f32 = 1.7;
/// A line that is narrower than this many font sizes is a label or a list's item, and not wrapped prose.
const PROSE_WIDTH: f32 = 15.0;
const SCRIPT_BYTES: usize = 6;
/// A page that prints `<style>` would be read as HTML from there on, which hides what follows.
const HIDING_MARKUP: [&str; 4] = ["style", "script", "template", "!--"];

pub fn of(mut texts: Vec<TextItem>) -> Vec<TextLine> {
    attach_scripts(&mut texts);
    let mut lines = group_into_lines_preserving_all_text(texts);
    for line in &mut lines {
        // The library puts no space before a sign or a point, so `Loss -5` would be `Loss-5`.
        for index in 1..line.items.len() {
            let (left, right) = (&line.items[index - 1], &line.items[index]);
            let touches_mark = right.text.starts_with(['-', '.']) || left.text.ends_with('-');
            if touches_mark && gap(left, right) > WORD_GAP && !left.text.ends_with(' ') && !right.text.starts_with(' ')
            {
                line.items[index].text.insert(0, ' ');
            }
        }
    }
    lines
}

/// In font sizes.
fn gap(left: &TextItem, right: &TextItem) -> f32 {
    (right.x - left.x - left.width) / left.font_size
}

/// The library puts a superscript or subscript that is only a little smaller on a line of its own, so 10⁶ reads as 10.
fn attach_scripts(texts: &mut Vec<TextItem>) {
    for index in 0..texts.len() {
        let script = texts[index].clone();
        if script.baseline_shift != 0.0 || script.text.len() > SCRIPT_BYTES {
            continue;
        }
        let is_base = |base: &TextItem| {
            script.font_size < 0.9 * base.font_size
                && base.x < script.x
                && gap(base, &script) < WORD_GAP
                && (0.2..0.6).contains(&((script.y - base.y).abs() / base.font_size))
        };
        let Some(base) = texts.iter_mut().filter(|base| is_base(base)).max_by(|a, b| a.x.total_cmp(&b.x)) else {
            continue;
        };
        let shift = script.y - base.y;
        if gap(base, &script) < -WORD_GAP {
            let Some(rest) = split_around(base, &script) else { continue };
            texts.push(rest);
        }
        texts[index].baseline_shift = shift;
    }
}

/// Cuts a run that goes on past a script at the space that was left for it, and returns the rest.
fn split_around(run: &mut TextItem, script: &TextItem) -> Option<TextItem> {
    let estimate = ((script.x - run.x) / run.width * run.text.len() as f32) as usize;
    let near = |space: &str| {
        let mut places =
            run.text.match_indices(space).map(|(at, _)| at).filter(|at| at.abs_diff(estimate) <= SCRIPT_BYTES);
        places.next().filter(|_| places.next().is_none())
    };
    // Where a space follows the script there are two. Among several single ones, the estimate is too rough to choose.
    let at = near("  ").or_else(|| near(" "))?;
    let text = run.text.split_off(at + 1);
    run.text.pop();
    let x = script.x + script.width;
    let rest = TextItem { text, x, width: run.x + run.width - x, ..run.clone() };
    run.width = script.x - run.x;
    Some(rest)
}

fn font_size(line: &TextLine) -> f32 {
    line.items.iter().map(|item| item.font_size).fold(0.0, f32::max)
}

/// The title in a PDF's properties is too often a file's name or "untitled".
pub fn largest(lines: &[TextLine]) -> Option<String> {
    let worded = lines.iter().filter(|line| line.text().contains(char::is_alphabetic));
    worded.rev().max_by(|left, right| font_size(left).total_cmp(&font_size(right))).map(TextLine::text)
}

pub fn write_page(lines: &[TextLine], body: &mut String) {
    let is_close = |above: &TextLine, below: &TextLine| {
        (0.0..=PARAGRAPH_GAP * font_size(above).min(font_size(below))).contains(&(above.y - below.y))
    };
    let mut previous_y = f32::MIN;
    for paragraph in lines.chunk_by(is_close) {
        // The top of the next column need not start a paragraph.
        if paragraph[0].y < previous_y {
            body.push('\n');
        }
        let edge = paragraph.iter().map(right_end).fold(0.0, f32::max);
        for (index, line) in paragraph.iter().enumerate() {
            body.push_str(&text_of(line));
            let is_joined = paragraph.get(index + 1).is_some_and(|next| is_wrapped(line, next, edge));
            body.push(if is_joined { ' ' } else { '\n' });
            previous_y = line.y;
        }
    }
    body.push('\u{c}');
}

fn text_of(line: &TextLine) -> String {
    // A form feed within a page would shift the numbers of all later pages.
    let mut text = line.text_with_formatting(false, false, true).replace(char::is_control, " ");
    for name in HIDING_MARKUP {
        text = text.replace(&format!("<{name}"), &format!("&lt;{name}"));
    }
    text.trim().to_owned()
}

fn right_end(line: &TextLine) -> f32 {
    line.items.iter().map(|item| item.x + item.width).fold(0.0, f32::max)
}

/// Whether a line of prose ends only because the next word had no room. After a hyphen the break stays,
/// since only it shows that the hyphen may not belong to the word.
fn is_wrapped(line: &TextLine, next: &TextLine, edge: f32) -> bool {
    let has_cells = |line: &TextLine| line.items.windows(2).any(|pair| gap(&pair[0], &pair[1]) > CELL_GAP);
    let (text, next_text, size) = (line.text(), next.text(), font_size(line));
    let next_word = next_text.split_whitespace().next().unwrap_or_default();
    let is_list_marker = !next_word.contains(char::is_alphanumeric)
        || (next_word.len() <= 4 && next_word.ends_with(['.', ')']) && !next_word.starts_with(char::is_alphabetic));
    let is_full = right_end(line) + 0.6 * size * (next_word.chars().count() + 1) as f32 > edge;
    let is_wide = line.items.first().is_some_and(|first| right_end(line) - first.x > PROSE_WIDTH * size);
    // Scripts without spaces wrap in the midst of a word.
    let ends_word =
        text.trim_end().ends_with(|last: char| (last.is_alphanumeric() && last < '\u{e00}') || ",;)".contains(last));
    is_full
        && is_wide
        && ends_word
        && !is_list_marker
        && !has_cells(line)
        && !has_cells(next)
        && (font_size(next) - size).abs() < 0.1 * size
}
