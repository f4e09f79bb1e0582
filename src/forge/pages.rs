//! Lists that come in pages, each checked against the total that it states.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Failure;
use super::api::{GitHub, parse, unfit};
use super::model::{CheckRun, CommitStatus, Job, Run, Workflow};
use crate::http::{Redirects, Response, Url};
use crate::report::codes::forge::{API_FAILED, CAPPED};
use crate::report::words::counted;

pub const PAGE_SIZE: u64 = 100;
const MOST_PAGES: u64 = 1000;

/// How many results of a filtered search for runs can be reached.
pub const SEARCH_CAP: u64 = 1000;

/// A row of a list that comes with a `total_count`.
pub trait Row: DeserializeOwned {
    const CAP: u64 = u64::MAX;

    /// Tells a row that slid onto the next page from a new one.
    fn identity(&self) -> String;
}

macro_rules! rows {
    ($($type:ident by $field:ident $(up to $cap:ident)?),+) => {
        $(impl Row for $type {
            $(const CAP: u64 = $cap;)?

            fn identity(&self) -> String {
                self.$field.to_string()
            }
        })+
    };
}

rows!(Workflow by id, Run by id up to SEARCH_CAP, Job by id, CheckRun by id, CommitStatus by context);

#[derive(Deserialize)]
struct Page<T> {
    total_count: u64,
    #[serde(alias = "workflows", alias = "workflow_runs", alias = "jobs")]
    #[serde(alias = "check_runs", alias = "statuses")]
    rows: Vec<T>,
}

/// A list that is read only as far as it is needed.
pub struct Pages<'a, T> {
    api: &'a GitHub,
    first: Url,
    next: Option<Url>,
    pages: u64,
    total: u64,
    /// Repeats included.
    delivered: u64,
    seen: HashSet<String>,
    pub rows: Vec<T>,
}

impl<'a, T: Row> Pages<'a, T> {
    pub(super) fn new(api: &'a GitHub, path: &str) -> Result<Self, Failure> {
        let first = first_page(api, path)?;
        let (next, seen, rows) = (Some(first.clone()), HashSet::new(), Vec::new());
        Ok(Self { api, first, next, pages: 0, total: 0, delivered: 0, seen, rows })
    }

    /// Adds the next page to `rows`. False if there is none.
    pub fn turn(&mut self) -> Result<bool, Failure> {
        let Some(url) = self.next.take() else { return Ok(false) };
        let (page, next) = self.api.read(&url, Redirects::All, |response| {
            let (page, next): (Page<T>, _) = (parse(response)?, next_page(response, self.pages)?);
            let (delivered, total) = (self.delivered + page.rows.len() as u64, page.total_count);
            let through_this_page = next.as_ref().map_or(total, |_| (self.pages + 1) * PAGE_SIZE);
            if delivered < through_this_page.min(total).min(T::CAP) {
                let rows = counted(delivered, "row");
                return Err(unfit(response, &format!("too few rows: {rows} so far, of {total}")));
            }
            Ok((page, next))
        })?;
        (self.next, self.total) = (next, page.total_count);
        self.pages += 1;
        self.delivered += page.rows.len() as u64;
        self.rows.extend(page.rows.into_iter().filter(|row| self.seen.insert(row.identity())));
        Ok(true)
    }

    /// Whether the list has ended at GitHub's cap, short of its total.
    pub fn is_capped(&self) -> bool {
        self.next.is_none() && self.total > self.delivered
    }

    /// Every row. A list that changes between two pages may hide one, so it is read once more.
    pub(super) fn all(api: &'a GitHub, path: &str) -> Result<Vec<T>, Failure> {
        Self::new(api, path)?.rest()?.or_else(|_| Self::new(api, path)?.rest()?)
    }

    /// The outer error is a failed page, and the inner a list that does not add up.
    fn rest(mut self) -> Result<Result<Vec<T>, Failure>, Failure> {
        let mut totals = HashSet::new();
        while self.turn()? {
            totals.insert(self.total);
        }
        let (url, rows, total) = (&self.first, self.rows.len() as u64, self.total);
        if self.is_capped() {
            let message = format!("{url} counts {total} rows, and lists only {rows}");
            let reason = CAPPED.because(message);
            return Err(reason.help("judge a new commit, which has fewer runs").into());
        }
        Ok(if rows >= total && totals.len() == 1 {
            Ok(self.rows)
        } else {
            Err(API_FAILED.because(format!("{url} changed between its pages (HTTP 200)")).into())
        })
    }
}

/// Every row of a list that is a bare array, and so states no total.
pub fn uncounted<T: DeserializeOwned>(api: &GitHub, path: &str) -> Result<Vec<T>, Failure> {
    let (mut rows, mut next, mut pages) = (Vec::new(), Some(first_page(api, path)?), 0);
    while let Some(url) = next {
        let page;
        (page, next) = api.read(&url, Redirects::All, |answer| {
            let (page, next): (Vec<T>, _) = (parse(answer)?, next_page(answer, pages)?);
            if next.is_some() && (page.len() as u64) < PAGE_SIZE {
                return Err(unfit(answer, "too few rows for a page that is not the last"));
            }
            Ok((page, next))
        })?;
        rows.extend(page);
        pages += 1;
    }
    Ok(rows)
}

fn first_page(api: &GitHub, path: &str) -> Result<Url, Failure> {
    api.url(&format!("{path}{}per_page={PAGE_SIZE}", if path.contains('?') { '&' } else { '?' }))
}

fn next_page(response: &Response, pages_before: u64) -> Result<Option<Url>, Failure> {
    let Some(link) = response.header("link").and_then(next_link) else { return Ok(None) };
    match response.url.join(link) {
        Ok(url) if url != response.url && pages_before + 1 < MOST_PAGES => Ok(Some(url)),
        Ok(_) => Err(unfit(response, "pages that do not end")),
        Err(_) => Err(unfit(response, "a link to its next page that is not a URL")),
    }
}

/// A URL may hold commas and semicolons, and no angle bracket.
fn next_link(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    let is_next = |parameters: &str| {
        let mut pairs = parameters.split([';', ',']).filter_map(|pair| pair.split_once('='));
        pairs.any(|(name, value)| {
            name.trim().eq_ignore_ascii_case("rel")
                && value.split(['"', ' ']).any(|word| word.eq_ignore_ascii_case("next"))
        })
    };
    links.find(|(_, parameters)| is_next(parameters)).map(|(url, _)| url)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::next_link;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_next_link_is_found_wherever_it_stands(
            url in "[a-z/?=&,;]{1,20}(rel=next)?",
            next in r#"; ?(rel="next"|rel=next|REL="next last")"#,
            place in 0..3_usize,
        ) {
            let mut links = vec![format!("<{url}p>; rel=\"prev\""), "<z>; rel=\"last\"".to_owned()];
            let without = links.join(", ");
            prop_assert_eq!(next_link(&without), None);
            links.insert(place, format!("<{url}>{next}"));
            let with = links.join(", ");
            prop_assert_eq!(next_link(&with), Some(url.as_str()));
        }
    }
}
