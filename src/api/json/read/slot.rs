//! One place in a request, and the JSON values that fit there.

use std::fmt;

use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{FieldPath, Reader};
use crate::api::json::{Dialect, ensure_room};

/// What the descriptors expect at a place.
#[derive(Clone)]
pub(super) enum Shape<'a> {
    /// With the number of the field that holds it, unless it is the request.
    Message(MessageDescriptor, Option<u32>),
    /// The message of one entry, and the field's number.
    Map(MessageDescriptor, u32),
    List(&'a FieldDescriptor),
    Text(&'a FieldDescriptor),
    Scalar(&'a FieldDescriptor),
}

impl<'a> Shape<'a> {
    pub fn of_field(field: &'a FieldDescriptor) -> Self {
        match Self::of_item(field) {
            Self::Message(entry, _) if field.is_map() => Self::Map(entry, field.number()),
            _ if field.is_list() => Self::List(field),
            single => single,
        }
    }

    pub fn of_item(field: &'a FieldDescriptor) -> Self {
        match field.kind() {
            Kind::Message(inner) if inner.package_name() != "google.protobuf" => {
                Self::Message(inner, Some(field.number()))
            }
            Kind::String => Self::Text(field),
            _ => Self::Scalar(field),
        }
    }
}

pub(super) struct Slot<'a> {
    pub reader: &'a mut Reader,
    pub shape: Shape<'a>,
    pub place: &'a FieldPath<'a>,
    /// A field may be null, but an item of a list or a map may not.
    pub may_be_absent: bool,
}

impl Slot<'_> {
    /// Fills the slot from a whole JSON text.
    pub fn read(self, text: &str) -> serde_json::Result<()> {
        let mut json = serde_json::Deserializer::from_str(text);
        self.deserialize(&mut json)?;
        json.end()
    }

    fn mismatch<E: de::Error>(&mut self) -> E {
        let expected = match &self.shape {
            Shape::Message(..) | Shape::Map(..) => "an object".to_owned(),
            Shape::List(_) => "an array".to_owned(),
            Shape::Text(_) => "a string".to_owned(),
            Shape::Scalar(field) => self.reader.dialect.expected(&field.kind()),
        };
        self.reader.fail(format_args!("{} must be {expected}", self.place))
    }
}

impl<'de> DeserializeSeed<'de> for Slot<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, json: D) -> Result<(), D::Error> {
        let dialect = self.reader.dialect;
        let field = match self.shape {
            Shape::Scalar(field) => field,
            Shape::Text(field) if dialect.takes_parsed_json(field) => field,
            _ => return json.deserialize_any(&mut self).map_err(|error| self.reader.fail_at(self.place, error)),
        };
        // Taken as it is written, so that no number passes through a float.
        let value = <&RawValue>::deserialize(json)?;
        if self.may_be_absent && dialect.is_absent(value) {
            return Ok(());
        }
        dialect.encode_scalar(field, value, &mut self.reader.wire).ok_or_else(|| self.mismatch())
    }
}

impl<'de> Visitor<'de> for &mut Slot<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<(), A::Error> {
        match &self.shape {
            Shape::Message(message, tag) => {
                let start = self.reader.wire.len();
                self.reader.fields(message, self.place, members)?;
                if let Some(tag) = tag {
                    self.reader.enclose(*tag, start);
                }
                Ok(())
            }
            Shape::Map(entry, tag) => self.reader.entries(entry, *tag, self.place, members),
            _ => Err(self.mismatch()),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Shape::List(field) = self.shape else { return Err(self.mismatch()) };
        let (shape, mut index) = (Shape::of_item(field), 0);
        while items.next_element_seed(self.reader.slot(shape.clone(), &FieldPath::Item(self.place, index)))?.is_some() {
            ensure_room(index)?;
            index += 1;
        }
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let has_tools = self.reader.dialect == Dialect::Agent;
        match self.shape {
            Shape::Text(field) => {
                self.reader.text(field.number(), text);
                Ok(())
            }
            _ if has_tools && text.is_empty() => self.visit_unit(),
            // A string within a string is not opened, so the protos bound the depth.
            _ if has_tools && text.trim_start().starts_with(['[', '{']) => {
                self.reader.slot(self.shape.clone(), self.place).read(text).map_err(E::custom)
            }
            _ => Err(self.mismatch()),
        }
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        if self.may_be_absent { Ok(()) } else { Err(self.mismatch()) }
    }

    fn visit_bool<E: de::Error>(self, _: bool) -> Result<(), E> {
        Err(self.mismatch())
    }

    fn visit_i64<E: de::Error>(self, _: i64) -> Result<(), E> {
        Err(self.mismatch())
    }

    fn visit_u64<E: de::Error>(self, _: u64) -> Result<(), E> {
        Err(self.mismatch())
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<(), E> {
        Err(self.mismatch())
    }
}
