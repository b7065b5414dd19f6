//! What a number counts, and how two units convert.

/// Units of one dimension convert into each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dimension {
    #[default]
    None,
    /// With a bit for each currency that it may be, as `$` may be many. None is set if that is unknown.
    Money(u64),
    Percent,
    /// In seconds.
    Time,
    /// In bytes.
    Data,
    /// In degrees Celsius.
    Temperature,
    /// One that only the word lists name, by its number.
    Other(usize),
}

impl Dimension {
    pub fn is_known(self) -> bool {
        self != Self::None
    }

    pub fn is_money(self) -> bool {
        matches!(self, Self::Money(_))
    }

    /// Whether both measure the same kind of thing, though perhaps in two currencies.
    pub fn is_like(self, other: Self) -> bool {
        self == other || (self.is_money() && other.is_money())
    }

    pub fn converts_to(self, other: Self) -> bool {
        match (self, other) {
            (Self::Money(one), Self::Money(other)) => one == 0 || other == 0 || one & other != 0,
            _ => self == other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// In the dimension's base unit.
    pub size: f64,
    /// What it reads at the base unit's zero, as 32 for Fahrenheit.
    pub zero: f64,
}

impl Unit {
    pub const NONE: Self = Self::base(Dimension::None);

    pub const fn base(dimension: Dimension) -> Self {
        Self { dimension, size: 1.0, zero: 0.0 }
    }

    pub fn to_base(self, amount: f64) -> f64 {
        (amount - self.zero) * self.size
    }
}
