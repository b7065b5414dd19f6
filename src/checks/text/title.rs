//! The title that a body gives itself.

use super::{
    first_chars, lines,
    markdown::{self, Part},
};
use crate::api::limits;

/// The front matter's `title`, or else the first heading that is not blank, cut to the length of a name.
pub fn default_title(body: &str) -> Option<String> {
    let (front_matter, start) = markdown::front_matter(body);
    let headings = markdown::parts(body, start).filter_map(|(part, _)| match part {
        Part::Heading(text) => Some(text),
        _ => None,
    });
    let title = declared_title(front_matter).into_iter().chain(headings).find(|title| !title.trim().is_empty())?;
    Some(first_chars(title.trim(), limits::NAME_CHARS).to_owned())
}

/// Reads the one scalar without parsing the rest, which is often not valid YAML.
fn declared_title(front_matter: &str) -> Option<String> {
    let mut lines = lines::of(front_matter).map(|(_, line)| line);
    let first = lines.find_map(|line| line.strip_prefix("title:"))?.trim();
    let is_block = matches!(first, ">" | ">-" | ">+" | "|" | "|-" | "|+");
    let continued = lines.take_while(|line| line.starts_with([' ', '\t'])).map(str::trim);
    let value = (!is_block).then_some(first).into_iter().chain(continued).collect::<Vec<_>>().join(" ");
    Some(if is_block { value } else { unquoted(value.trim()) })
}

fn unquoted(value: &str) -> String {
    if value.starts_with('"')
        && let Some(Ok(title)) = serde_json::Deserializer::from_str(value).into_iter().next()
    {
        return title;
    }
    match value.strip_prefix('\'').and_then(|rest| rest.rsplit_once('\'')) {
        Some((title, _)) => title.replace("''", "'"),
        None => value.split_once(" #").map_or(value, |(title, _comment)| title).to_owned(),
    }
}
