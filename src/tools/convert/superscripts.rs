//! Raised digits in Word, PowerPoint and Excel files. The converter drops their formatting, and 10⁶ would read as 106.

use std::io::{Cursor, Read, Write};

use memchr::memmem;
use quick_xml::{
    Reader, Writer,
    events::{BytesStart, BytesText, Event},
};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::api::limits::MIB;

/// A larger part is left for the converter, which has the limits on archives.
const PART_BYTES: u64 = 128 * MIB as u64;
const PLAIN: &str = "0123456789+-−";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻";

/// The archive with Unicode's superscripts in its raised runs. `None` if it has none, or is no sound archive.
pub fn spelled_out(file: &[u8]) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(file)).ok()?;
    let (mut copy, mut has_changed) = (ZipWriter::new(Cursor::new(Vec::new())), false);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).ok()?;
        let (name, mut xml) = (part.name().to_owned(), Vec::new());
        if name.ends_with(".xml") && part.size() < PART_BYTES {
            part.by_ref().take(PART_BYTES).read_to_end(&mut xml).ok().filter(|&bytes| (bytes as u64) < PART_BYTES)?;
        }
        drop(part);
        if ["superscript", "baseline="].iter().any(|mark| memmem::find(&xml, mark.as_bytes()).is_some()) {
            copy.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).ok()?;
            copy.write_all(&raise_runs(&xml)?).ok()?;
            has_changed = true;
        } else {
            copy.raw_copy_file(archive.by_index_raw(index).ok()?).ok()?;
        }
    }
    if has_changed { Some(copy.finish().ok()?.into_inner()) } else { None }
}

/// In all three formats, a run is an `r` that holds its properties and then its text in a `t`.
fn raise_runs(xml: &[u8]) -> Option<Vec<u8>> {
    let (mut reader, mut writer) = (Reader::from_reader(xml), Writer::new(Vec::with_capacity(xml.len())));
    let (mut is_raised, mut is_in_text) = (false, false);
    loop {
        let mut event = reader.read_event().ok()?;
        match &event {
            Event::Eof => return Some(writer.into_inner()),
            Event::Start(tag) if tag.local_name().as_ref() == b"r" => is_raised = false,
            Event::Start(tag) if tag.local_name().as_ref() == b"t" => is_in_text = true,
            Event::Start(tag) | Event::Empty(tag) => is_raised |= raises(tag),
            Event::End(tag) => {
                is_in_text = false;
                is_raised &= tag.local_name().as_ref() != b"r";
            }
            Event::Text(text) if is_raised && is_in_text => {
                event =
                    Event::Text(BytesText::from_escaped(text.decode().ok()?.chars().map(raised).collect::<String>()));
            }
            _ => {}
        }
        writer.write_event(event).ok()?;
    }
}

fn raises(tag: &BytesStart<'_>) -> bool {
    tag.attributes().flatten().any(|attribute| match (tag.local_name().as_ref(), attribute.key.local_name().as_ref()) {
        (b"vertAlign", b"val") => *attribute.value == *b"superscript",
        (b"rPr", b"baseline") => matches!(attribute.value.first(), Some(b'1'..=b'9')),
        _ => false,
    })
}

fn raised(character: char) -> char {
    PLAIN.chars().zip(RAISED.chars()).find(|&(plain, _)| plain == character).map_or(character, |(_, raised)| raised)
}
