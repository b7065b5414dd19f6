//! JSON to an encoded protobuf message in one pass, driven by the descriptors. HTTP, MCP and policies all come here.
//!
//! prost-reflect's deserializer is not used. It takes nearly three times as long over a small request, and builds the
//! whole message before any limit can apply, which can take gigabytes. It also lets the last of
//! two equal keys win. The tests and the fuzzer compare the two readers.

mod slot;
#[cfg(test)]
mod tests;

use std::{
    collections::HashSet,
    fmt::{self, Display},
};

use prost::encoding::{self, WireType};
use prost_reflect::MessageDescriptor;
use serde::de::{self, MapAccess};

use self::slot::{Shape, Slot};
use super::{Dialect, cause, document, ensure_room, repeated_key};
use crate::api::{
    error::{Error, Result},
    quoting,
};

/// The encoded message that the text stands for. An error names the place.
pub fn encode(message: &MessageDescriptor, text: &str, dialect: Dialect) -> Result<Vec<u8>> {
    let mut reader = Reader { dialect, wire: Vec::with_capacity(text.len()), fault: None };
    let shape = Shape::Message(message.clone(), None);
    let Err(error) = reader.slot(shape, &FieldPath::Top).read(text) else { return Ok(reader.wire) };
    Err(Error::invalid(match document(text) {
        Ok(_) => reader.fault.unwrap_or_else(|| cause(&error)),
        Err(error) => format!("the request is not valid JSON: {error}"),
    }))
}

enum FieldPath<'a> {
    Top,
    Member(&'a FieldPath<'a>, &'a str),
    Item(&'a FieldPath<'a>, usize),
}

impl Display for FieldPath<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Top => formatter.write_str("the request"),
            Self::Member(Self::Top, key) => formatter.write_str(key),
            Self::Member(parent, key) => write!(formatter, "{parent}.{key}"),
            Self::Item(parent, index) => write!(formatter, "{parent}[{index}]"),
        }
    }
}

struct Reader {
    dialect: Dialect,
    wire: Vec<u8>,
    /// The message for the innermost place that failed. serde's errors cannot carry it.
    fault: Option<String>,
}

impl Reader {
    fn slot<'a>(&'a mut self, shape: Shape<'a>, place: &'a FieldPath<'a>) -> Slot<'a> {
        Slot { reader: self, shape, place, may_be_absent: false }
    }

    /// Keeps the first fault, and gives an error that ends the reading.
    fn fail<E: de::Error>(&mut self, fault: impl Display) -> E {
        E::custom(self.fault.get_or_insert_with(|| fault.to_string()))
    }

    fn fail_at<E: de::Error>(&mut self, place: &FieldPath<'_>, error: E) -> E {
        self.fail(format_args!("{place}: {}", cause(&error)))
    }

    /// Makes what was written since `start` the content of a field.
    fn enclose(&mut self, tag: u32, start: usize) {
        let content = self.wire.split_off(start);
        encoding::bytes::encode(tag, &content, &mut self.wire);
    }

    fn text(&mut self, tag: u32, text: &str) {
        encoding::encode_key(tag, WireType::LengthDelimited, &mut self.wire);
        encoding::encode_varint(text.len() as u64, &mut self.wire);
        self.wire.extend_from_slice(text.as_bytes());
    }

    fn fields<'de, A: MapAccess<'de>>(
        &mut self,
        message: &MessageDescriptor,
        place: &FieldPath<'_>,
        mut members: A,
    ) -> Result<(), A::Error> {
        let (dialect, mut given, mut chosen) = (self.dialect, Vec::new(), Vec::new());
        while let Some(key) = members.next_key::<String>()? {
            let field = message.get_field_by_json_name(&key).or_else(|| message.get_field_by_name(&key));
            let Some(field) = field.filter(|field| dialect.has_field(field)) else {
                let known = message.fields().filter(|field| dialect.has_field(field));
                let known = known.map(|field| field.name().to_owned()).collect::<Vec<_>>().join(", ");
                return Err(self.fail(format!("{place} has no field {}; its fields are {known}", quoting::name(&key))));
            };
            let inner = FieldPath::Member(place, &key);
            match given.iter().find(|(number, _)| *number == field.number()) {
                Some((_, earlier)) if *earlier == key => return Err(repeated_key(&key)),
                Some(_) => return Err(self.fail(format!("{inner} is given twice, once by each of its names"))),
                None => {}
            }
            let start = self.wire.len();
            members.next_value_seed(Slot { may_be_absent: true, ..self.slot(Shape::of_field(&field), &inner) })?;
            // A later member of a oneof would silently replace an earlier one. A null writes nothing.
            if let Some(choice) = field.containing_oneof().filter(|_| self.wire.len() > start) {
                if chosen.contains(&choice) {
                    return Err(self.fail(format!("{inner} is given beside another {}", choice.name())));
                }
                chosen.push(choice);
            }
            given.push((field.number(), key));
        }
        Ok(())
    }

    /// Every map of the API has strings for keys.
    fn entries<'de, A: MapAccess<'de>>(
        &mut self,
        entry: &MessageDescriptor,
        tag: u32,
        place: &FieldPath<'_>,
        mut members: A,
    ) -> Result<(), A::Error> {
        let (value, mut given) = (entry.map_entry_value_field(), HashSet::new());
        while let Some(key) = members.next_key::<String>()? {
            ensure_room(given.len())?;
            if given.contains(&key) {
                return Err(repeated_key(&key));
            }
            let start = self.wire.len();
            self.text(entry.map_entry_key_field().number(), &key);
            members.next_value_seed(self.slot(Shape::of_item(&value), &FieldPath::Member(place, &key)))?;
            self.enclose(tag, start);
            given.insert(key);
        }
        Ok(())
    }
}
