//! JSON that is read only as far as it is asked for, so that what nobody asks for costs one pass and no memory.

use std::{borrow::Cow, fmt};

use serde::{
    Deserializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::api::{
    error::{Error, ErrorReason, Result},
    limits,
};

/// Members that hold most of a request and are always needed. Reading them on the way spares a pass for each level.
const READ_AT_ONCE: [&str; 4] = ["messages", "tools", "function", "tool_calls"];

#[derive(Clone)]
pub enum Value<'a> {
    /// Also a member that is missing.
    Null,
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    Object(Object<'a>),
    /// A number or a boolean.
    Scalar,
}

#[derive(Clone)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Member<'a>)>);

#[derive(Clone)]
enum Member<'a> {
    Read(Value<'a>),
    Unread(&'a str),
}

impl<'a> Value<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        let mut allowance = limits::TRANSCRIPT_VALUES;
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let value = Reader(&mut allowance).deserialize(&mut deserializer);
        value.and_then(|value| deserializer.end().map(|()| value)).map_err(|error| match allowance {
            0 => Error::too_large(format!("the transcript has more than {} values", limits::TRANSCRIPT_VALUES)),
            _ => Error::invalid(format!("the transcript is not JSON: {error}").replace(" at line ", " at its line ")),
        })
    }

    pub fn as_object(&self) -> Option<&Object<'a>> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// Visits the objects of a list, which errors call `name`.
    pub fn each(&self, name: &str, mut visit: impl FnMut(&Object<'a>) -> Result<()>) -> Result<()> {
        let items = match self {
            Self::List(items) => items,
            Self::Null => return Ok(()),
            _ => return Err(Error::invalid(format!("{name} must be a list"))),
        };
        for (index, item) in items.iter().enumerate() {
            let object =
                item.as_object().ok_or_else(|| Error::invalid(format!("{name}[{index}] must be an object")))?;
            visit(object).map_err(|error| within(error, format_args!("{name}[{index}]")))?;
        }
        Ok(())
    }
}

/// Adds the place to an error, unless it is about a limit, which holds for the whole.
pub fn within(error: Error, place: impl fmt::Display) -> Error {
    if error.reason == ErrorReason::LimitExceeded {
        return error;
    }
    let separator = if error.message.starts_with('[') { "" } else { "." };
    Error::new(error.reason, format!("{place}{separator}{}", error.message))
}

impl<'a> Object<'a> {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_ref())
    }

    /// Whether it has this member, and that is not null.
    pub fn has(&self, key: &str) -> bool {
        self.member(key).is_some()
    }

    pub fn get(&self, key: &str) -> Result<Cow<'_, Value<'a>>> {
        self.member(key).map_or(Ok(Cow::Owned(Value::Null)), Member::value)
    }

    /// The members whose keys are wanted, in order.
    pub fn members(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (&str, Result<Cow<'_, Value<'a>>>)> {
        self.0.iter().filter(move |(key, _)| is_wanted(key)).map(|(key, member)| (key.as_ref(), member.value()))
    }

    pub fn each(&self, key: &str, visit: impl FnMut(&Object<'a>) -> Result<()>) -> Result<()> {
        self.get(key)?.each(key, visit)
    }

    /// The member as it is written.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        if let Member::Unread(raw) = self.member(key)? { Some(raw) } else { None }
    }

    /// What a string holds, any other value as it is written, or nothing.
    pub fn text(&self, key: &str) -> Cow<'a, str> {
        let raw = self.raw(key).unwrap_or_default();
        string(raw).unwrap_or(Cow::Borrowed(raw))
    }

    /// The text of the first of these members that it has.
    pub fn first_text(&self, keys: &[&str]) -> Cow<'a, str> {
        keys.iter().find(|key| self.has(key)).map(|key| self.text(key)).unwrap_or_default()
    }

    pub fn required_string(&self, key: &str) -> Result<Cow<'a, str>> {
        self.raw(key).and_then(string).ok_or_else(|| Error::invalid(format!("{key} must be a string")))
    }

    pub fn parsed<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.raw(key)?.parse().ok()
    }

    /// Of a repeated key the last counts, as in the vendors' SDKs.
    fn member(&self, key: &str) -> Option<&Member<'a>> {
        let (_, member) = self.0.iter().rfind(|(name, _)| name == key)?;
        if matches!(member, Member::Unread("null") | Member::Read(Value::Null)) { None } else { Some(member) }
    }
}

impl<'a> Member<'a> {
    fn value(&self) -> Result<Cow<'_, Value<'a>>> {
        Ok(match self {
            Self::Read(value) => Cow::Borrowed(value),
            Self::Unread(raw) if raw.starts_with(['{', '[']) => Cow::Owned(Value::parse(raw)?),
            Self::Unread("null") => Cow::Owned(Value::Null),
            Self::Unread(raw) => Cow::Owned(string(raw).map_or(Value::Scalar, Value::Text)),
        })
    }
}

/// What valid JSON holds, if it is a string.
fn string(raw: &str) -> Option<Cow<'_, str>> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Some(Cow::Borrowed(inner));
    }
    // As bytes, because a text that JavaScript has cut short can end in half a surrogate pair.
    serde_json::Deserializer::from_str(raw).deserialize_bytes(Characters).ok()
}

struct Characters;

impl<'a> DeserializeSeed<'a> for Characters {
    type Value = Cow<'a, str>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Characters {
    type Value = Cow<'a, str>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(text))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(text.to_owned()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Cow::Owned(encoding_rs::UTF_8.decode_without_bom_handling(bytes).0.into_owned()))
    }
}

/// Reads one value. It holds how many more may be kept.
struct Reader<'r>(&'r mut usize);

impl Reader<'_> {
    fn count<E: de::Error>(&mut self) -> Result<(), E> {
        *self.0 = self.0.checked_sub(1).ok_or_else(|| E::custom("too many values"))?;
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for Reader<'_> {
    type Value = Value<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Value<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Reader<'_> {
    type Value = Value<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> Result<Value<'a>, A::Error> {
        let mut members = Vec::new();
        while let Some(key) = entries.next_key_seed(Characters)? {
            self.count()?;
            let member = if READ_AT_ONCE.contains(&key.as_ref()) {
                Member::Read(entries.next_value_seed(Reader(self.0))?)
            } else {
                Member::Unread(entries.next_value::<&RawValue>()?.get())
            };
            members.push((key, member));
        }
        Ok(Value::Object(Object(members)))
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut elements: A) -> Result<Value<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = elements.next_element_seed(Reader(self.0))? {
            self.count()?;
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'a>, E> {
        Ok(Value::Text(Cow::Owned(text.to_owned())))
    }

    fn visit_unit<E>(self) -> Result<Value<'a>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Value<'a>, E> {
        Ok(Value::Scalar)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Value<'a>, E> {
        Ok(Value::Scalar)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Value<'a>, E> {
        Ok(Value::Scalar)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Value<'a>, E> {
        Ok(Value::Scalar)
    }
}
