//! A number with its unit, compared in decimal. In floating point, 700 ms is more than 0.7 s.

use std::cmp::Ordering;
use std::str::FromStr;

use derive_more::Display;

use super::units;
use crate::report::words::shorten;

#[derive(Clone, Debug, Display)]
#[display("{}", shorten(written, 100))]
pub struct Quantity {
    written: String,
    /// In the base unit.
    amount: Decimal,
    unit: String,
}

impl Quantity {
    /// `None` if the units do not fit.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        (self.unit == other.unit).then(|| self.amount.compare(&other.amount))
    }

    /// The number for a report's `measures`, in the unit that it was written in.
    pub fn as_written(&self) -> Option<serde_json::Number> {
        let (number, unit) = split(&self.written);
        let number = Some(number.replace('_', "")).filter(|_| is_unit(unit))?;
        let float = || serde_json::Number::from_f64(number.parse().ok()?);
        number.parse::<i64>().ok().map(Into::into).or_else(float)
    }
}

impl FromStr for Quantity {
    /// The rest of a sentence about the key.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let written = text.trim().to_owned();
        let (number, unit) = split(&written);
        let quoted = || format!("\"{}\"", shorten(&written, 60));
        let (amount, unit) = match Decimal::parse(number) {
            None if written.is_empty() => return Err("is empty".to_owned()),
            None if written == "null" => return Err("is null".to_owned()),
            Some(_) if unit.starts_with(',') => {
                return Err(format!(
                    "is {}, whose comma may group digits or start decimals",
                    quoted()
                ));
            }
            Some(amount) if is_unit(unit) => {
                let (base, factor) = units::in_base(unit);
                (amount.times(factor), base)
            }
            number => {
                // As Go prints a time: `1m30.5s`.
                let time = number.and_then(|_| humantime::parse_duration(&written).ok());
                let amount = time.and_then(|time| Decimal::parse(&time.as_nanos().to_string()));
                let amount =
                    amount.ok_or_else(|| format!("is {}, not a finite number", quoted()))?;
                (amount, units::NANOSECONDS.to_owned())
            }
        };
        Ok(Self { written, amount, unit })
    }
}

fn is_unit(unit: &str) -> bool {
    unit.chars().all(|c| c.is_alphabetic() || "%/°$€".contains(c)) && !matches!(unit, "e" | "E")
}

/// The number and what follows it.
fn split(text: &str) -> (&str, &str) {
    let length = |text: &str, marks: &str| {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || marks.contains(c));
        (rest.len() < unsigned.len()).then(|| text.len() - rest.len())
    };
    let mantissa = length(text, "._").unwrap_or(0);
    let exponent = text[mantissa..].strip_prefix(['e', 'E']).and_then(|rest| length(rest, ""));
    let (number, unit) = text.split_at(mantissa + exponent.map_or(0, |length| length + 1));
    (number, unit.trim_start())
}

/// `0.DIGITS` times ten to the `exponent`, with no zero at either end of the digits.
#[derive(Clone, Debug)]
struct Decimal {
    is_negative: bool,
    digits: Vec<u8>,
    exponent: i64,
}

impl Decimal {
    fn parse(number: &str) -> Option<Self> {
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let unsigned = mantissa.trim_start_matches(['+', '-']).replace('_', "");
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((&unsigned, ""));
        let digits = whole.chars().chain(fraction.chars()).map(|c| Some(c.to_digit(10)? as u8));
        let digits = digits.collect::<Option<Vec<_>>>().filter(|digits| !digits.is_empty())?;
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + whole.len() as i64;
        Some(Self { is_negative: number.starts_with('-'), digits, exponent }.trimmed())
    }

    fn trimmed(mut self) -> Self {
        let leading = self.digits.iter().take_while(|digit| **digit == 0).count();
        self.digits.drain(..leading);
        while self.digits.pop_if(|digit| *digit == 0).is_some() {}
        Self { exponent: self.exponent - leading as i64, ..self }
    }

    fn times(self, factor: u64) -> Self {
        const ROOM: usize = 20;
        let mut digits = [&[0; ROOM], &self.digits[..]].concat();
        let mut carry = 0_u128;
        for digit in digits.iter_mut().rev() {
            carry += u128::from(*digit) * u128::from(factor);
            (*digit, carry) = ((carry % 10) as u8, carry / 10);
        }
        Self { digits, exponent: self.exponent + ROOM as i64, ..self }.trimmed()
    }

    fn compare(&self, other: &Self) -> Ordering {
        let sign =
            |it: &Self| i8::from(!it.digits.is_empty()) * if it.is_negative { -1 } else { 1 };
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        match (sign(self), sign(other)) {
            (1, 1) => size,
            (-1, -1) => size.reverse(),
            (own, others) => own.cmp(&others),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn compare(one: &str, other: &str) -> Option<Ordering> {
        one.parse::<Quantity>().unwrap().compare(&other.parse().unwrap())
    }

    #[test]
    fn equal_amounts_are_equal_however_they_are_written() {
        let pairs = [
            ("1.1 h", "3960000ms"),
            ("1m30.5s", "90500 ms"),
            ("1 MiB", "1048.576 kB"),
            ("2MB/s", "2e6 B/s"),
            ("+1_000.0", "1E+3"),
            ("-0.0", "0e9"),
            (".5%", "0.50 %"),
            ("3 req/s", "3req/s"),
        ];
        for (one, other) in pairs {
            assert_eq!(compare(one, other), Some(Ordering::Equal), "{one}");
        }
        assert_eq!(compare("9007199254740993", "9007199254740992"), Some(Ordering::Greater));
        assert_eq!(compare("1e999", "1e-999"), Some(Ordering::Greater));
    }

    #[test]
    fn doubtful_units_and_numbers_are_refused() {
        for (one, other) in [("1%", "1"), ("1 Mb", "1 MB"), ("1M", "1s"), ("1 MB/s", "1 MB")] {
            assert_eq!(compare(one, other), None, "{one}");
        }
        for text in
            ["", "-", ".", "1e", "1.2.3", "1 200", "1,5", "inf", ".nan", "0x1f", "<5", "1-2"]
        {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn order_is_that_of_whole_numbers(micros in -3000..3000_i64, millis in -3..3_i64) {
            let order = compare(&format!("{micros}e-6 s"), &format!("{millis}ms"));
            prop_assert_eq!(order, Some(micros.cmp(&(millis * 1000))));
        }

        #[test]
        fn any_text_is_refused_or_equals_itself(text in "[-+0-9._eEµsmkB/ ,]{0,10}") {
            if let Ok(quantity) = text.parse::<Quantity>() {
                prop_assert_eq!(quantity.compare(&quantity), Some(Ordering::Equal));
            }
        }
    }
}
