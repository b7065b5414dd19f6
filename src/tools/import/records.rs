//! Documents as other tools export them: JSON Lines, or a JSON array of the same records.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::sources::SourceFile;
use crate::api::{files, json, proto::Draft};

/// Other members, such as `metadata`, are ignored.
#[derive(Deserialize)]
struct Record {
    id: Option<Value>,
    #[serde(rename = "_id", alias = "id_")]
    other_id: Option<Value>,
    text: Option<String>,
    #[serde(rename = "page_content", alias = "contents", alias = "content")]
    other_text: Option<Value>,
    title: Option<String>,
}

fn parse(record: &str) -> anyhow::Result<Draft> {
    let Record { id, other_id, text, other_text, title } = json::parse(record)?;
    let id = id.or(other_id).context("id is missing")?;
    // MongoDB wraps its ids.
    let id = match id.get("$oid").unwrap_or(&id) {
        Value::String(id) => id.clone(),
        Value::Number(id) if !id.is_f64() => id.to_string(),
        _ => bail!("id must be a string, or a whole number of at most 64 bits"),
    };
    let body = text.or_else(|| Some(other_text?.as_str()?.to_owned())).context("text is missing")?;
    Ok(Draft { id, body, title: title.unwrap_or_default(), ..Draft::default() })
}

/// Whether a file is an array or a series of values that starts with a record.
pub fn are_in(path: &Path) -> bool {
    let starts_with_record = || {
        let mut text = Vec::new();
        let decoder = encoding_rs_io::DecodeReaderBytes::new(File::open(path).ok()?);
        decoder.take(files::DOCUMENT_BYTES).read_to_end(&mut text).ok()?;
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii();
        let items = text.strip_prefix(b"[");
        let mut values = serde_json::Deserializer::from_slice(items.unwrap_or(text)).into_iter::<&RawValue>();
        parse(values.next()?.ok()?.get()).ok()?;
        // A lone object is one document, such as a tool's result.
        Some(items.is_some() || values.next().is_some())
    };
    // A pipe can be read only once.
    path.is_file() && starts_with_record() == Some(true)
}

/// Gives `visit` the place of each record in the file, and its draft or what is wrong with it.
pub fn read(file: &SourceFile, mut visit: impl FnMut(String, anyhow::Result<Draft>)) -> anyhow::Result<()> {
    let (name, text) = (file.location(), files::read_text(&file.path, u64::MAX)?);
    let draft = |record: &str| Ok(Draft { origin: file.origin.clone(), ..parse(record)? });
    if text.trim_start().starts_with('[') {
        let records: Vec<&RawValue> = serde_json::from_str(&text).context("it is not one JSON array")?;
        for (record, number) in records.into_iter().zip(1..) {
            visit(format!("{name}, record {number}"), draft(record.get()));
        }
        return Ok(());
    }
    let lines = text.lines().zip(1..).flat_map(|(line, number)| line.split('\r').map(move |line| (line, number)));
    for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
        visit(format!("{name}:{number}"), draft(line));
    }
    Ok(())
}
