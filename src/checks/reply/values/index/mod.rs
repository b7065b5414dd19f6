//! Every value of the evidence, with its places. Each text is read once, when the first mention after it needs it.

mod key;
mod links;
mod parts;
mod reader;
mod record;
mod table;

use std::cell::{Ref, RefCell};

pub use self::record::{Column, Field, Record, Summary};
use self::table::Table;
use super::{
    decimal::Decimal,
    value::{Date, Dimension, Form, Number, SECONDS_PER_HOUR, Time, Unit, Value},
    words::Meaning,
};
use crate::checks::reply::{evidence::Evidence, finding::Location};

#[derive(Debug, Default)]
pub struct Index(RefCell<Tables>);

impl Index {
    /// The tables of all that `evidence` holds by now.
    pub(super) fn of<'e>(evidence: &'e Evidence) -> Ref<'e, Tables> {
        let (tables, texts) = (&evidence.values.0, evidence.texts());
        let done = tables.borrow().records.len();
        for text in &texts[done..] {
            reader::read(&mut tables.borrow_mut(), text.text().reading(), text.role);
        }
        tables.borrow()
    }
}

/// Keeps apart what the same digits can mean, so that `15%` does not support `$15`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Plain,
    Money,
    Percent,
    /// In the unit in which it is written.
    Measure,
    /// In the dimension's least unit.
    Converted(Dimension),
    Year,
}

#[derive(Debug, Default)]
pub struct Tables {
    pub numbers: Table<(Class, Decimal)>,
    pub dates: Table<Date>,
    /// In seconds since midnight.
    pub times: Table<i32>,
    /// Those of the times that name their zone, in UTC.
    pub utc_times: Table<i32>,
    /// The seconds from one time or date to the next in the same text.
    pub spans: Table<i64>,
    pub identifiers: Table<String>,
    /// The last digits of long numbers and codes, in reverse.
    pub endings: Table<String>,
    /// One for each text.
    pub records: Vec<Record>,
    /// The latest date that was given as today's.
    pub today: Option<(jiff::civil::Date, Location)>,
    /// The words for a day that the user has said, as `tomorrow` and `Friday`.
    pub day_words: Vec<Meaning>,
}

impl Tables {
    fn insert(&mut self, value: Value, place: &Location) {
        match value {
            Value::Number(number) => self.insert_number(number, place),
            Value::Date(date) => {
                for reading in date.readings() {
                    self.dates.insert(reading, place);
                }
                if date.year > 0 {
                    self.numbers.insert((Class::Year, date.year.into()), place);
                }
            }
            Value::Time(time) => {
                // Machines write `10:00` for the morning.
                let count = if time.seconds < 10 * SECONDS_PER_HOUR { 2 } else { 1 };
                for seconds in time.readings().take(count) {
                    self.times.insert(seconds, place);
                }
                if let Some(offset) = time.offset {
                    self.utc_times.insert(Time::new(time.seconds - offset).seconds, place);
                }
            }
            Value::Identifier(identifier) => {
                let digits = identifier.key.bytes().rev().take_while(u8::is_ascii_digit);
                if matches!(identifier.form, Form::Code | Form::Phone) && digits.clone().count() >= 4 {
                    self.endings.insert(digits.map(char::from).collect(), place);
                }
                self.identifiers.insert(identifier.key, place);
            }
        }
    }

    fn insert_number(&mut self, number: Number, place: &Location) {
        let class = match number.unit {
            Unit::None => Class::Plain,
            Unit::Money => Class::Money,
            Unit::Percent => Class::Percent,
            Unit::Measure(..) => Class::Measure,
        };
        self.numbers.insert((class, number.amount), place);
        if number.unit == Unit::CENT {
            self.insert_number(number.in_whole_currency(), place);
        } else if let Unit::Measure(dimension, _) = number.unit
            && let Some(converted) = number.measure(dimension)
        {
            self.numbers.insert((Class::Converted(dimension), converted), place);
        }
    }
}
