//! The ids and addresses that a call is to act on, which the conversation must have given.

use serde_json::Value;

use super::{CallRecord, Effect};
use crate::checks::reply::lexicon::{Class, Families, Group, Lexicon};

/// How many of a call's targets are checked.
const MOST: usize = 256;
/// A shorter value is found in any text, and a longer one is content.
const BYTES: std::ops::Range<usize> = 3..128;

pub struct Target {
    /// A JSON Pointer into the arguments.
    pub path: String,
    pub text: String,
}

pub fn of(lexicon: &Lexicon, call: &CallRecord) -> Vec<Target> {
    let Effect::Changes(change) = call.effect else { return Vec::new() };
    let edits_file = change.verbs.meets(lexicon.group(Group::Editing)) && call.arguments().names_file;
    let (Ok(arguments), false) = (serde_json::from_str(&call.call.arguments_json), edits_file) else {
        return Vec::new();
    };
    let name = Lexicon::name_words(call.tool());
    let noun = lexicon.meaning(name.rsplit(' ').next().unwrap_or_default());
    let is_new =
        change.verbs.meets(lexicon.group(Group::Making)) && !change.verbs.meets(lexicon.group(Group::Updating));
    let made_actions = if is_new { noun.action } else { Families::NONE };
    let made = (change.verbs.meets(lexicon.group(Group::Creating)) || noun.is(Class::FreshKey)).then_some(name);
    let mut finder = Finder { lexicon, made, made_actions, targets: Vec::new() };
    finder.add("", String::new(), &arguments);
    finder.targets
}

struct Finder<'a> {
    lexicon: &'a Lexicon,
    /// The words of the tool's name, if it makes something new.
    made: Option<String>,
    /// What it makes, if that has other names too, as a payment is also a transaction.
    made_actions: Families,
    targets: Vec<Target>,
}

impl Finder<'_> {
    fn add(&mut self, key: &str, path: String, value: &Value) {
        match value {
            _ if self.targets.len() >= MOST || self.lexicon.meaning_of_name(key).is(Class::ContentKey) => {}
            Value::Object(members) => members.iter().for_each(|(key, value)| {
                self.add(key, format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")), value);
            }),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.add(key, format!("{path}/{index}"), item));
            }
            Value::Number(number) if number.is_u64() => self.add_text(key, &path, &number.to_string()),
            Value::String(text) => self.add_text(key, &path, text),
            _ => {}
        }
    }

    fn add_text(&mut self, key: &str, path: &str, text: &str) {
        let is_address = |item: &str| {
            item.split_once('@').is_some_and(|(name, host)| {
                !name.is_empty()
                    && host
                        .rsplit_once('.')
                        .is_some_and(|(_, last)| last.len() > 1 && last.chars().all(char::is_alphabetic))
                    && !item.contains(['/', ':', ' '])
            })
        };
        let items = text.split([',', ';']).map(str::trim);
        if items.clone().all(is_address) || self.names_record(key) {
            let is_target = |item: &&str| {
                let is_code = item.contains(char::is_numeric)
                    && !item.split(' ').skip(1).any(|word| word.contains(char::is_lowercase));
                BYTES.contains(&item.len()) && (is_address(item) || is_code)
            };
            let targets =
                items.filter(is_target).take(MOST).map(|item| Target { path: path.to_owned(), text: item.to_owned() });
            self.targets.extend(targets);
        }
    }

    /// As `order_id` does, except for `create_order`.
    fn names_record(&self, key: &str) -> bool {
        let words = Lexicon::name_words(key);
        let (thing, last) = words.rsplit_once(' ').unwrap_or(("", &words));
        let is_made =
            self.made.as_ref().is_some_and(|tool| thing.is_empty() || tool.trim_end_matches('s').ends_with(thing));
        let is_made = is_made || self.lexicon.meaning(thing).action.meets(self.made_actions);
        let is_chosen = self.lexicon.classes(&words).has(Class::FreshKey) && !self.is_replacement(thing);
        self.lexicon.meaning(last).is(Class::TargetKey) && !is_made && !is_chosen
    }

    /// A `new_item_id` exists already, unless the tool makes something.
    fn is_replacement(&self, thing: &str) -> bool {
        self.made.is_none() && self.lexicon.tokens(thing).any(|word| word.is(Class::Contrast))
    }
}
