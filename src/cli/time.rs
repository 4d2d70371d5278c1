//! A point in time, as the user writes it on the command line.

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

use crate::state::ledger::Time;

/// An age such as `90m` or `7d`, a time as `log` prints it, or a date. Without an offset it is UTC.
pub fn parse(text: &str) -> Result<Time, &'static str> {
    let in_utc = |time: civil::DateTime| TimeZone::UTC.to_timestamp(time);
    let now = TimeZone::UTC.to_datetime(Timestamp::now());
    let ago = |age: Span| now.checked_sub(age.abs()).and_then(in_utc);
    (text.parse::<Timestamp>())
        .or_else(|_| text.parse().and_then(in_utc))
        .or_else(|_| text.parse().and_then(ago))
        .map(Time)
        .or(Err(
            "write an age such as 12h or 7d, a date such as 2027-01-31, or 2027-01-31T09:00:00Z",
        ))
}
