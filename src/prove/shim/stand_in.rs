//! The truegreen binary in the place of another program. This is a process of its own, so it
//! reads the process's surroundings and has no `Context`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::protocol::{
    Answer, BROKEN, Call, FOLDER, How, Logged, REFUSED, RULES, Rules, Scope, is_program,
};
use super::{flags, relay};
use crate::command::programs::is_shell;
use crate::syntax::path::file_name;

/// With a program's name after it: which call that serves, and which one of its name it is. A
/// wrapper starts other programs on the way, so each needs a variable of its own.
const SERVING: &str = "TRUEGREEN_STAND_IN_";

/// The most bytes kept of an answer, and the most that are changed.
const KEPT: usize = 4096;
const MOST_CHANGED: usize = 64 << 20;

/// If this process was started through one of `prove`'s links, acts as that program and gives its
/// exit code. A name alone is not enough, since users may install truegreen under any.
pub fn stand_in() -> Option<u8> {
    let started_as = PathBuf::from(std::env::args_os().next()?);
    let name = started_as.file_name()?;
    let folder = match started_as.parent().filter(|parent| !parent.as_os_str().is_empty()) {
        Some(parent) => parent.ends_with(FOLDER).then(|| parent.to_owned())?,
        None => folder_that_gave(name)?,
    };
    let home = folder.parent()?;
    let rules = serde_json::from_slice(&fs::read(home.join(RULES)).ok()?).ok()?;
    let code = serve(name, &rules).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "{}: {error}", name.display());
        if error.kind() == io::ErrorKind::NotFound { 127 } else { REFUSED }
    });
    Some(code as u8)
}

/// The folder of links, if it is where PATH leads for this name. Without one it costs no system call.
fn folder_that_gave(name: &OsStr) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    memchr::memmem::find(path.as_encoded_bytes(), FOLDER.as_bytes())?;
    let folder = std::env::split_paths(&path).find(|folder| is_program(&folder.join(name)))?;
    folder.ends_with(FOLDER).then_some(folder)
}

fn serve(name: &OsStr, rules: &Rules) -> io::Result<i32> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let dir = std::env::current_dir().unwrap_or_default();
    let flagged = rules.adds_flags.then(|| flags::with_full_report(name, &arguments)).flatten();
    let given = flagged.as_ref().unwrap_or(&arguments);
    let (mut real, is_reentered) = real_program(name, given, &dir, rules)?;
    if is_reentered {
        return Err(real.exec());
    }
    let scope = &rules.scope;
    let as_in_project = |text: &OsStr| scope.as_in_project(&text.to_string_lossy());
    let mut call = Call {
        program: name.to_string_lossy().into_owned(),
        arguments: arguments.iter().map(|argument| as_in_project(argument)).collect(),
        dir: as_in_project(dir.as_os_str()).into(),
        ..Call::default()
    };
    call.is_own = !scope.only_starts(&call) && !has_foreign_parent(scope, &call.dir);
    call.is_refused = rules.permits.as_ref().is_some_and(|permits| !permits.allow(&call));
    let process = std::process::id();
    log(rules, &Logged::Call(process, call.clone()))?;
    if call.is_refused {
        let why = "truegreen prove refuses this call, because no green run made one like it";
        return Err(io::Error::other(why));
    }

    let top = Path::new(scope.aliases.first().unwrap_or(&scope.project));
    let tampering = rules.tamperings.iter().rfind(|tampering| tampering.target.covers(&call));
    let counts = || call.counts(scope.project.as_ref(), |path| top.join(path).exists());
    match tampering {
        Some(tampering) if counts() => tamper(real, &tampering.how),
        None if rules.keeps_answers && counts() => {
            let answer = pass_on_and_keep(real)?;
            let status = answer.status;
            log(rules, &Logged::Answer(process, answer)).map(|()| status)
        }
        _ => Err(real.exec()),
    }
}

/// A wrapper such as ccache looks for its own name on PATH, and finds this stand-in again. It then
/// gets the next program of that name.
fn real_program(
    name: &OsStr,
    arguments: &[OsString],
    dir: &Path,
    rules: &Rules,
) -> io::Result<(Command, bool)> {
    let mut hasher = DefaultHasher::new();
    (name, arguments, dir, &rules.path).hash(&mut hasher);
    let id = format!("{:x}:", hasher.finish());
    let variable = SERVING.to_owned()
        + &name.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let serving = std::env::var(&variable).unwrap_or_default();
    let depth = serving.strip_prefix(&id).and_then(|depth| depth.parse::<usize>().ok());
    let depth = depth.map_or(0, |depth| depth + 1);
    let programs = rules.path.iter().map(|folder| dir.join(folder).join(name));
    let program = programs.filter(|path| is_program(path)).take(depth + 1).last();
    // Its full path is its name too: Python finds its virtualenv by that.
    let mut command = Command::new(program.ok_or(io::ErrorKind::NotFound)?);
    command.args(arguments).env(variable, format!("{id}{depth}"));
    Ok((command, depth > 0))
}

/// Whether a shell script from outside the project made this call: a program's inner working.
fn has_foreign_parent(scope: &Scope, dir: &Path) -> bool {
    let parent = std::os::unix::process::parent_id().to_string();
    let line = fs::read(format!("/proc/{parent}/cmdline")).or_else(|_| {
        let listed = Command::new("/bin/ps").args(["-o", "args=", "-p", &parent]).output()?;
        io::Result::Ok(
            String::from_utf8_lossy(&listed.stdout).trim().replace(' ', "\0").into_bytes(),
        )
    });
    let line = String::from_utf8_lossy(&line.unwrap_or_default()).into_owned();
    let mut words = line.split('\0');
    let is_a_shell = words.next().map(file_name).is_some_and(is_shell);
    let script = words.find(|word| !word.starts_with('-') || word.contains('c'));
    is_a_shell
        && script.is_some_and(|script| {
            let is_the_command = scope.command.iter().any(|word| word == script);
            script.starts_with('/')
                && !is_the_command
                && scope.is_foreign(&dir.join(scope.as_in_project(script)))
        })
}

fn log(rules: &Rules, entry: &Logged) -> io::Result<()> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    fs::File::options().append(true).open(&rules.log)?.write_all(&line)
}

fn pass_on_and_keep(real: Command) -> io::Result<Answer> {
    let (mut kept, mut length) = (Vec::new(), 0);
    let status = relay::run(real, &mut |bytes| {
        kept.extend(bytes.iter().take(KEPT - kept.len()));
        length += bytes.len();
        print(bytes)
    })?;
    let is_whole = length <= KEPT && str::from_utf8(&kept).is_ok();
    Ok(Answer { status, output: String::from_utf8_lossy(&kept).into_owned(), is_whole })
}

/// All but `Fail` run the real program, so that only its answer differs and not what it does.
fn tamper(mut real: Command, how: &How) -> io::Result<i32> {
    match how {
        How::Fail => Ok(BROKEN),
        How::DropOutput => Err(real.stdout(Stdio::null()).exec()),
        How::FailAfterFirstLine => {
            let mut is_done = false;
            let mut first_line = |bytes: &[u8]| {
                let end = memchr::memchr2(b'\n', 0, bytes).map(|end| end + 1);
                let wanted = if is_done { 0 } else { end.unwrap_or(bytes.len()) };
                is_done |= end.is_some();
                print(&bytes[..wanted])
            };
            relay::run(real, &mut first_line).map(|_| BROKEN)
        }
        How::Corruption(corruption) => {
            let mut output = Vec::new();
            let status = relay::run(real, &mut |bytes| {
                output.extend_from_slice(bytes);
                output.len() < MOST_CHANGED
            })?;
            print(&corruption.apply(&output));
            Ok(status)
        }
        How::Replace(answer) => {
            relay::run(real, &mut |_| true)?;
            print(answer.output.as_bytes());
            Ok(answer.status)
        }
    }
}

/// Whether the reader is still there.
fn print(bytes: &[u8]) -> bool {
    let mut stdout = io::stdout();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).is_ok()
}
