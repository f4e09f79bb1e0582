//! Why a test may not run, as far as the words of a question or of a skip's reason tell.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub use crate::report::Cause;
use crate::syntax::name::words;

/// One thing that may keep a test from running.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub cause: Cause,
    /// What the source asks, on one line and shortened.
    pub question: String,
    /// The reason that the source gives, as far as it is written out.
    pub reason: String,
    pub line: u32,
    /// Whether it takes the test away, so that the runner reports no skip.
    pub removes: bool,
}

impl Condition {
    /// Whether a runner's `reason` for a skip is the one that is written here.
    pub fn is_quoted_in(&self, reason: &str) -> bool {
        !self.reason.is_empty() && reason.contains(&self.reason)
    }
}

const SYSTEMS: &str = "windows,win32,win64,linux,darwin,macos,mac os,osx,os x,mac,unix,posix,\
    cygwin,msvc,mingw,bsd,freebsd,openbsd,netbsd,solaris,aix,android,ios,plan9,wasm,wasm32,wasi,\
    emscripten,pypy,cpython,jython,graalpy,jruby,truffleruby,mri,x86,amd64,arm,arm64,aarch64,\
    s390x,32 bit,64 bit,32bit,64bit,endian,platform,platforms,architecture,miri,root user,as root";
const MACHINE: &str = "win,nt,apple,os name,os type,system name,uname,goos,goarch,arch,maxsize,\
    byteorder,sizeof,version,versions,hexversion,implementation,ruby engine,compiler id,geteuid,\
    getuid,euid,uid,is root,ci,travis,appveyor,github actions,is browser,browser name,deno,bun";
const MACHINE_VARIABLES: &str =
    "ci,travis,appveyor,github actions,os,ostype,goos,goarch,arch,platform";
const LANGUAGES: &str = "python,py,node,js,ruby,go,java,jdk,jre,rust";
const OPT_IN: &str = "testing short,short mode,getoption,config option,getvalue,argv,left out by,\
    does not match pattern";
const NEEDS: &str = "environ,getenv,lookup env,env,which,look path,find spec,find executable,\
    import error,module not found,load error,importorskip,import module,require,installed,\
    get property,connect,connection,dial,ping,socket error,found";
const LIKELY_NEEDS: &str = "has,have,available,missing";
const EXISTENCE: &str = "hasattr,getattr,typeof,respond to,defined";
const ON_PURPOSE: &str = "todo,fixme,wip,flaky,broken,not implemented,not yet,obsolete";
const LACKS: &str = "not installed,isn t installed,not available,unavailable,not found,not set,\
    unset,must be set,not configured,not running,unreachable,not reachable,is missing,are missing,\
    missing dependency,could not import,cannot import,no module named,cannot load,could not find,\
    cannot find,could not connect,cannot connect,can t connect,connection refused,\
    environment variable,env var,is required,are required,requires,required,need,needs,install";

impl Cause {
    /// By a skip's reason alone.
    pub fn of_reason(reason: &str) -> Self {
        // Go starts with the place of the skip, whose words say nothing.
        let after_place = reason.split_once(": ").filter(|(place, _)| place.contains(".go:"));
        let reason = after_place.map_or(reason, |(_, rest)| rest);
        let words = Words::of(reason);
        let names_flag = |word: &str| {
            let flag = word.trim_start_matches(['`', '\'', '"', '(']);
            flag.starts_with("-short")
                || flag.strip_prefix("--").is_some_and(|it| it.starts_with(char::is_alphabetic))
        };
        if words.has_any(SYSTEMS) || words.names_a_release() {
            Self::Platform
        } else if words.has_any(OPT_IN) || reason.split_whitespace().any(names_flag) {
            Self::OptIn
        } else if words.has_any(ON_PURPOSE) {
            Self::Deliberate
        } else if words.has_any(LACKS) {
            Self::Need
        } else {
            Self::Unknown
        }
    }

    /// By the source of a question and of the names in it, or else by the reason.
    pub(super) fn of_source(source: &str, reason: &str) -> Self {
        let words = Words::of(&without_what_is_sought(source));
        if words.has_any(SYSTEMS) || words.has_any(MACHINE) || words.names_a_release() {
            return Self::Platform;
        } else if words.has_any(OPT_IN) {
            return Self::OptIn;
        } else if words.has_any(NEEDS) {
            return Self::Need;
        }
        let asks_the_system = words.has_any("hasattr os,hasattr sys,hasattr signal,hasattr socket");
        match Self::of_reason(reason) {
            _ if asks_the_system => Self::Platform,
            Self::Unknown if words.has_any(EXISTENCE) => Self::Platform,
            Self::Unknown if words.has_any(LIKELY_NEEDS) => Self::Need,
            cause => cause,
        }
    }

    /// Why a test with these conditions was skipped, given the `reason` that the runner reported.
    /// Where several could be the cause, it is the one that is furthest from a need.
    pub fn of_skip(conditions: &[Condition], reason: &str) -> Self {
        let skips = || conditions.iter().filter(|it| !it.removes);
        let could_be_it = |it: &&Condition| {
            reason.is_empty() || it.reason.is_empty() || it.cause == Self::Deliberate
        };
        let quoted = skips().filter(|it| it.is_quoted_in(reason)).map(|it| it.cause).min();
        let cause = quoted.or_else(|| skips().filter(could_be_it).map(|it| it.cause).min());
        match cause {
            None | Some(Self::Unknown) => Self::of_reason(reason),
            Some(cause) => cause,
        }
    }

    /// Whether the test could run here, given what it lacks.
    pub fn is_need(self) -> bool {
        matches!(self, Self::Need | Self::OptIn)
    }
}

/// A program, module or variable that is looked for is a need, even if it is called `arm-gcc` or
/// `ANDROID_HOME`. The variables that say which machine this is are not.
fn without_what_is_sought(source: &str) -> Cow<'_, str> {
    static LOOKUP: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let verbs = "which|lookpath|find_spec|find_executable|getenv|lookupenv|environ|env";
        let name = r#"(?:\.(?:get|fetch))?(?:[(\[] *["']|\.)([\w.+-]+)"#;
        Regex::new(&format!(r"(?i-u)\b({verbs}){name}")).ok()
    });
    let without_name = |found: &Captures<'_>| {
        let says_where = Words::of(&found[2]).has_any(MACHINE_VARIABLES);
        found[usize::from(!says_where)].to_owned()
    };
    LOOKUP.as_ref().map_or(source.into(), |lookup| lookup.replace_all(source, without_name))
}

/// The words of a text and of its identifiers, in lower case, each between spaces.
struct Words(String);

impl Words {
    fn of(text: &str) -> Self {
        Self(format!(" {} ", words(&text[..text.floor_char_boundary(4000)]).join(" ")))
    }

    /// The phrases are parted by commas.
    fn has_any(&self, phrases: &str) -> bool {
        phrases.split(',').any(|phrase| self.0.contains(&format!(" {phrase} ")))
    }

    /// As in `Python 3.12` or `PY311`.
    fn names_a_release(&self) -> bool {
        let is_release = |rest: &str| {
            rest.trim_start_matches([' ', 'v']).starts_with(|c: char| c.is_ascii_digit())
        };
        LANGUAGES
            .split(',')
            .any(|language| self.0.split(&format!(" {language}")).skip(1).any(is_release))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_a_need_only_if_it_says_that_something_is_lacking() {
        for (reason, cause) in [
            ("could not import 'yaml': No module named 'yaml'", Cause::Need),
            ("SHOP_DATABASE is not set", Cause::Need),
            ("linux_test.go:3: needs a database", Cause::Need),
            ("requires Python 3.13", Cause::Platform),
            ("not available on Windows", Cause::Platform),
            ("needs --runslow", Cause::OptIn),
            ("skipping in short mode", Cause::OptIn),
            ("flaky, needs a look", Cause::Deliberate),
            ("winding down", Cause::Unknown),
            ("", Cause::Unknown),
        ] {
            assert_eq!(Cause::of_reason(reason), cause, "{reason}");
        }
    }

    #[test]
    fn the_source_outranks_the_reason() {
        assert_eq!(Cause::of_source("not shutil.which('gs')", "Linux has it"), Cause::Need);
        assert_eq!(Cause::of_source("sys.platform != 'win32'", "needs it"), Cause::Platform);
        assert_eq!(Cause::of_source("not HAS_FORK", "not on Windows"), Cause::Platform);
        assert_eq!(Cause::of_source("not which('arm-none-eabi-gcc')", ""), Cause::Need);
        assert_eq!(Cause::of_source("!process.env.ANDROID_HOME", ""), Cause::Need);
        assert_eq!(Cause::of_source("ENV['RUNNER_OS'] != 'Windows'", ""), Cause::Platform);
        assert_eq!(Cause::of_source("size > 3", "too large"), Cause::Unknown);
    }
}
