//! Finding the spaces that the library misses.
//!
//! TeX draws no spaces, only gaps. The library measures a gap against a font's glyph 32, which it takes
//! for the space. Where that is a wide glyph, the words of a line run together.

use lopdf::{Dictionary, Document, Object};
use pdf_inspector::{PdfError, TextItem, extract_text_with_positions_mem};

const SPACE_CODE: i64 = 32;
/// In thousandths of the font size.
const SPACE_WIDTH: i64 = 300;
/// Few words have this many letters.
const RUN_LETTERS: usize = 22;

/// If words run together, this reads a copy whose glyph 32 is as narrow as a space, and keeps the better result.
pub fn extract(bytes: &[u8], document: Document) -> Result<Vec<TextItem>, PdfError> {
    let items = extract_text_with_positions_mem(bytes)?;
    if long_runs(&items) == 0 {
        return Ok(items);
    }
    let again = with_narrow_spaces(document).and_then(|copy| extract_text_with_positions_mem(&copy).ok());
    let is_better = |again: &Vec<TextItem>| long_runs(again) < long_runs(&items) && letters(again) == letters(&items);
    Ok(again.filter(is_better).unwrap_or(items))
}

fn long_runs(items: &[TextItem]) -> usize {
    let runs = items.iter().flat_map(|item| item.text.split(|letter: char| !letter.is_ascii_alphabetic()));
    runs.filter(|run| run.len() >= RUN_LETTERS).count()
}

fn letters(items: &[TextItem]) -> usize {
    items.iter().flat_map(|item| item.text.chars()).filter(|letter| letter.is_alphabetic()).count()
}

fn with_narrow_spaces(mut document: Document) -> Option<Vec<u8>> {
    let mut changes = Vec::new();
    for (&id, object) in &document.objects {
        let font = object.as_dict().ok().filter(|font| font.has(b"BaseFont"));
        if let Some(widths) = font.and_then(|font| narrowed_widths(font, &document)) {
            changes.push((id, widths));
        }
    }
    if changes.is_empty() {
        return None;
    }
    for (id, (key, widths)) in changes {
        document.get_dictionary_mut(id).ok()?.set(key, widths);
    }
    let mut copy = Vec::new();
    document.save_to(&mut copy).ok()?;
    Some(copy)
}

/// The key of a font's table of widths, and its new value.
fn narrowed_widths(font: &Dictionary, document: &Document) -> Option<(&'static str, Vec<Object>)> {
    let table = |key: &str| font.get_deref(key.as_bytes(), document).and_then(Object::as_array).ok().cloned();
    if let Some(mut ranges) = table("W") {
        // The library takes the last entry for a code.
        ranges.extend([SPACE_CODE.into(), vec![Object::from(SPACE_WIDTH)].into()]);
        return Some(("W", ranges));
    }
    let mut widths = table("Widths")?;
    let first_code = font.get_deref(b"FirstChar", document).and_then(Object::as_i64).ok()?;
    let width = widths.get_mut(usize::try_from(SPACE_CODE.checked_sub(first_code)?).ok()?)?;
    if width.as_float().ok()? <= SPACE_WIDTH as f32 {
        return None;
    }
    *width = SPACE_WIDTH.into();
    Some(("Widths", widths))
}
