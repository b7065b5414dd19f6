//! Reads numbers, dates, times and identifiers. Replies and evidence are read alike, so that they compare as values.

mod cursor;
mod date;
mod identifier;
mod number;
mod numeral;
mod ranges;
mod readings;
mod scan;
mod time;
mod value;

pub use self::{
    ranges::share_unit,
    readings::{is_digits, other_readings},
    scan::{Found, Parsed, scan},
    value::{Date, Form, Identifier, Number, SECONDS_PER_DAY, SECONDS_PER_HOUR, Sign, Time, Value, around},
};
