//! `file:GLOB` inputs. A glob finds either the subject or the rules to hold it against. Losing the
//! subject is no fault, so a glob is tried only if something suggests rules.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::text::{file_name, has_ending, has_script_ending};
use super::{Discovery, Seen};
use crate::prove::input::{InputKind, Sign};
use crate::prove::world::Change;

const MOST: usize = 5;

/// What files that only say what to check are called, and what may also be a subject.
const SURE_WORDS: &str = "rule policy policies check checksum sum manifest assertion";
const LIKELY_WORDS: &str = "schema pattern golden expect expected baseline contract sig \
    allowlist denylist banned forbidden";

struct Candidate {
    glob: String,
    paths: Vec<PathBuf>,
    sign: Sign,
}

pub fn find(found: &mut Discovery, seen: &Seen<'_>, folders: &[PathBuf]) {
    let whole_folders = folders.iter().map(|folder| format!("{}/*", folder.display()));
    let globs =
        found.text.globs().into_iter().chain(whole_folders.filter(|glob| sounds_like_rules(glob)));
    let mut candidates = Vec::<Candidate>::new();
    for candidate in globs.filter_map(|glob| Candidate::of(glob, &found.members)) {
        match candidates.iter_mut().find(|known| known.paths == candidate.paths) {
            Some(known) if known.sign == Sign::Faint => *known = candidate,
            Some(_) => {}
            None => candidates.push(candidate),
        }
    }
    let name = |candidate: &Candidate| format!("file:{}", candidate.glob);
    for candidate in found.sample(candidates, MOST, name) {
        let (name, Candidate { paths, sign, .. }) = (name(&candidate), candidate);
        let public = paths.iter().filter(|path| !seen.tracker.is_ignored(path));
        found.word_lists.extend(public.take(3).cloned());
        let input = found.add(name, InputKind::Rules(sign), vec![Change::Vanish(paths)]);
        input.is_pass_trivial = sign == Sign::Faint;
    }
}

impl Candidate {
    fn of(glob: String, members: &[PathBuf]) -> Option<Self> {
        let matcher = matcher(&glob)?;
        let paths: Vec<_> = members.iter().filter(|path| matcher.is_match(path)).cloned().collect();
        let is_in_rules = |path: &PathBuf| {
            path.parent().is_some_and(|folder| sounds_like_rules(file_name(folder)))
        };
        let has_source = |paths: &[PathBuf]| paths.iter().any(|path| is_source(path));
        let sign = if paths.is_empty() {
            return None;
        } else if glob_has_word(&glob, SURE_WORDS) {
            Sign::Name
        } else if glob_has_word(&glob, LIKELY_WORDS) || paths.iter().all(is_in_rules) {
            Sign::Hint
        } else if has_source(&paths) {
            return None;
        } else if 2 * paths.len() <= members.len() {
            Sign::Hint
        } else {
            has_source(members).then_some(Sign::Faint)?
        };
        Some(Self { glob, paths, sign })
    }
}

/// Matches the glob in any folder.
pub fn matcher(glob: &str) -> Option<GlobMatcher> {
    let glob = GlobBuilder::new(&format!("**/{glob}")).literal_separator(true).build();
    Some(glob.ok()?.compile_matcher())
}

fn glob_has_word(glob: &str, wanted: &str) -> bool {
    // `*.md5` and `*.sha256` are sums, and `*.md` is not.
    let sums = ["md5", "sha1", "sha256", "sha512"];
    let glob = sums.iter().fold(glob.to_lowercase(), |glob, sum| glob.replace(sum, "sum"));
    let mut words = glob.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        wanted.split(' ').any(|wanted| wanted == word || word.strip_suffix('s') == Some(wanted))
    })
}

fn sounds_like_rules(glob: &str) -> bool {
    glob_has_word(glob, SURE_WORDS) || glob_has_word(glob, LIKELY_WORDS)
}

pub fn is_source(path: &Path) -> bool {
    has_script_ending(path)
        || has_ending(
            path,
            "c cc cpp h hpp cs css go html java jsx kt md rs rst scala swift tsx vue",
        )
}
