//! Makes the changes of a world in the copy and its environment, and takes them back.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::plant::write_unread;
use super::{Conditions, Lab, Run};
use crate::process::Context;
use crate::prove::document::Document;
use crate::prove::proxy::{Address, ClosedPort, Mode};
use crate::prove::world::{Change, Damage, GROWN_SIZE, JUNK, LONG_LINE, RENAMED, renamed};
use crate::tree::scratch::remove;

impl Lab {
    pub(super) fn set_variables(
        &self,
        context: &mut Context,
        world: &[Change],
    ) -> io::Result<Option<ClosedPort>> {
        let move_to = |context: &mut Context, variable: &str, port| {
            if let Some(address) = context.var(variable).and_then(Address::parse) {
                context.set_var(variable, address.on_loopback(port));
                // The user's own proxy could not reach this machine's loopback.
                let others = context.var("no_proxy").or(context.var("NO_PROXY"));
                let others = others.unwrap_or("localhost").trim_start_matches("127.0.0.1,");
                let direct = format!("127.0.0.1,{others}");
                context.set_var("no_proxy", &direct);
                context.set_var("NO_PROXY", direct);
            }
        };
        for (variable, proxy) in &self.proxies {
            proxy.begin_run(None);
            move_to(context, variable, proxy.port);
        }
        let mut closed_port = None;
        for change in world {
            match change {
                Change::Variable(name, Some(value)) => context.set_var(name, value),
                Change::Variable(name, None) => _ = context.env.remove(&OsString::from(name)),
                Change::Service(name, Mode::Closed) => {
                    move_to(context, name, closed_port.insert(ClosedPort::new()?).number)
                }
                Change::Service(name, mode) => {
                    _ = self.proxies.get(name).inspect(|proxy| proxy.begin_run(Some(*mode)))
                }
                _ => {}
            }
        }
        Ok(closed_port)
    }

    pub(super) fn apply(&self, conditions: &Conditions, change: &Change) -> io::Result<()> {
        let top = self.scratch().top();
        // An earlier change of the same world may have removed the file.
        let edit = |path: &Path, edit: &dyn Fn(Vec<u8>) -> Vec<u8>| {
            let file = top.join(path);
            let is_there = file.symlink_metadata().is_ok_and(|found| found.is_file());
            if is_there { write_unread(&file, &edit(fs::read(&file)?)) } else { Ok(()) }
        };
        let rewrite = |path: &Path, new_text: &dyn Fn(&Document) -> String| {
            edit(path, &|bytes| {
                let document = Document::new(path, &bytes);
                document.encode(&new_text(&document))
            })
        };
        match change {
            Change::Plant => conditions.plant.apply(top),
            Change::File(path, Damage::Absent) => remove(&top.join(path)),
            Change::File(path, Damage::Empty) => write_unread(&top.join(path), b""),
            Change::File(path, Damage::CutOff) => rewrite(path, &Document::cut_off),
            Change::File(path, Damage::Junk) => edit(path, &behind_junk),
            Change::File(path, Damage::Spoiled) => edit(path, &|bytes| {
                [&behind_junk(bytes)[..], b"\n", conditions.spoiler.as_bytes()].concat()
            }),
            Change::File(path, Damage::Grown) => {
                edit(path, &|bytes| bytes)?;
                File::options().write(true).open(top.join(path))?.set_len(GROWN_SIZE)
            }
            Change::Vanish(paths) => paths.iter().try_for_each(|path| remove(&top.join(path))),
            Change::Key(path, leaf, value) => {
                rewrite(path, &|document| document.with_key(&leaf.steps, value.as_deref()))
            }
            Change::Rename(folder) => {
                let new = renamed(folder);
                let words = ["--literal-pathspecs", "mv", "--"].map(Path::new);
                let words = words.into_iter().chain([folder.as_path(), &new]);
                let git = self.scratch().git().filter(|_| self.scratch().tracks(folder));
                if git.is_some_and(|git| git.bytes(words).is_ok()) || !top.join(folder).exists() {
                    return Ok(());
                }
                fs::rename(top.join(folder), top.join(new))
            }
            Change::Hide(program) => self.shims.set_hidden(program, true),
            _ => Ok(()),
        }
    }

    /// Takes back what the tracker would not, or would misread.
    pub(super) fn undo(&self, change: &Change, run: &mut Run) -> io::Result<()> {
        match change {
            Change::Hide(program) => self.shims.set_hidden(program, false),
            // What was done under the new name counts as done under the old.
            Change::Rename(folder) => {
                let (old, new) =
                    (self.scratch().top().join(folder), self.scratch().top().join(renamed(folder)));
                let mut files = self.tracker.own_files().filter(|file| file.starts_with(folder));
                run.has_mended =
                    old.exists() && files.any(|file| self.scratch().top().join(file).exists());
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                for argument in run.calls.iter_mut().flat_map(|call| &mut call.arguments) {
                    *argument = argument.replace(&format!("{RENAMED}{name}"), &name);
                }
                if new.is_dir() { remove(&old).and_then(|()| fs::rename(new, old)) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }
}

fn behind_junk(bytes: Vec<u8>) -> Vec<u8> {
    [format!("{JUNK}{}\n", "0".repeat(LONG_LINE)).into_bytes(), bytes].concat()
}
