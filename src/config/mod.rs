//! `truegreen.toml`, from a file or a commit.
//!
//! Reading it checks every table against its gate's own keys, so a misspelt key is an error that shows
//! its line before anything runs. Nothing here runs a gate.

mod gate_table;
mod pipeline;
mod protect;
#[cfg(test)]
mod schema;
mod step;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use gate_table::GateTable;
use gate_table::{DEFAULT_GATE, kind_named};
pub use pipeline::Pipeline;
pub use protect::Protected;
pub use step::{AGENTS, Agent, AnswerForm, Step};
pub use table::Table;

use crate::gate::{Inputs, Outputs};
use crate::input::{self, MIB};
use crate::process::Context;
use crate::report::{Explanation, Untrusted, bail};
use crate::tree::Git;

pub const FILE_NAME: &str = "truegreen.toml";

/// The version of the format. A file that states none has this one.
pub const VERSION: u64 = 1;

const SIZE_LIMIT: u64 = MIB;

#[derive(Clone)]
pub struct Config {
    pub text: String,
    pub protect: Vec<Protected>,
    /// Whether all the checks together must run every written test.
    pub census: bool,
    /// Whether `check --base` reads the `Truegreen-Allow` trailers of a change.
    pub trailers: bool,
    /// Why `prove` and the runs at a base may write outside their scratch copies.
    pub unconfined: Option<Explanation>,
    /// In the order of the file.
    pub checks: Vec<(String, GateTable)>,
    pub pipeline: Pipeline,
}

/// A config as a commit has it. Its paths start at the top of the repository.
pub struct Committed {
    pub config: Config,
    pub folder: PathBuf,
    /// The file that holds its text, which is another if `truegreen.toml` is a link.
    pub source: PathBuf,
}

impl Config {
    /// The folder of the nearest config at or above the working directory.
    pub fn nearest(context: &Context) -> Option<&Path> {
        context.dir.ancestors().find(|folder| folder.join(FILE_NAME).symlink_metadata().is_ok())
    }

    pub fn from_folder(context: &Context, folder: &Path) -> Result<Self, Untrusted> {
        let source = input::Source::open(context, &folder.join(FILE_NAME))?;
        let name = source.name.clone();
        Self::parse(&name, source.into_text(SIZE_LIMIT)?)
    }

    /// The nearest config that a commit has at or above `folder`.
    pub fn from_commit(
        git: &Git,
        commit: &str,
        folder: &Path,
    ) -> Result<Option<Committed>, Untrusted> {
        for folder in folder.ancestors() {
            if let Some(file) = git.read_text(commit, &folder.join(FILE_NAME), SIZE_LIMIT)? {
                let config = Self::parse(&file.name, file.text)?;
                return Ok(Some(Committed { config, folder: folder.into(), source: file.path }));
            }
        }
        Ok(None)
    }

    pub fn parse(name: &str, text: String) -> Result<Self, Untrusted> {
        let mut top = Table::parse(name, &text)?;
        // First, since a later format may well have keys that are unknown here.
        if let Some(version) = top.take::<u64>("version")?.filter(|version| *version != VERSION) {
            let problem = format!("this is version {version}, and this truegreen reads {VERSION}");
            return Err(top.error("version", &problem).help("install a newer truegreen").into());
        }
        let protect = top.take_list("protect")?;
        let census = top.take("census")?.unwrap_or(false);
        let trailers = top.take("trailers")?.unwrap_or(false);
        let unconfined = top.take("unconfined")?;
        let checks = top.take_named_tables("check")?;
        let (settings, steps) = (top.take_table("pipeline")?, top.take_table_list("step")?);
        top.refuse_other_keys(&[])?;
        let checks = checks.into_iter().map(|(name, table)| Ok((name, read_check(table)?)));
        let checks = checks.collect::<Result<Vec<_>, Untrusted>>()?;
        let pipeline = Pipeline::read(settings, steps, &checks)?;
        Ok(Self { text, protect, census, trailers, unconfined, checks, pipeline })
    }
}

fn read_check(mut table: Table) -> Result<GateTable, Untrusted> {
    if let Some(key) = ["protect", "version", "trailers"].into_iter().find(|key| table.has(key)) {
        let error = table.error(key, &format!("`{key}` has ended up in {}", table.title));
        return Err(error.help("move it above the first table").into());
    }
    let outputs = take_outputs(&mut table)?;
    let gate = table.take::<String>("gate")?.as_deref().unwrap_or(DEFAULT_GATE).to_lowercase();
    let mut check = GateTable::read(kind_named(&table, &gate, &[])?, table)?;
    check.outputs = outputs;
    check.demand_required_keys()?;
    Ok(check)
}

fn take_outputs(table: &mut Table) -> Result<Outputs, Untrusted> {
    let flags: Vec<String> = if table.get("out").is_some_and(|out| out.is_table()) {
        let files: Option<BTreeMap<String, String>> = table.take("out")?;
        files.into_iter().flatten().map(|(format, path)| format!("{format}={path}")).collect()
    } else {
        table.take_list("out")?
    };
    let out: Result<_, _> = flags.iter().map(|flag| Outputs::report_file(flag.as_ref())).collect();
    let out = out.map_err(|how| table.error("out", "bad value for `out`").help(how))?;
    let baseline = table.get("baseline").and_then(|path| Some(path.as_str()?.into()));
    let paths = table.get("paths").into_iter().flat_map(|paths| match paths.as_array() {
        Some(paths) => paths.iter().filter_map(|path| path.get_ref().as_str()).collect(),
        None => Vec::from_iter(paths.as_str()),
    });
    let inputs = Inputs { baseline, paths: paths.map(Into::into).collect() };
    let outputs =
        Outputs { out, receipt: table.take("receipt")?, sign: table.take("sign")?, inputs };
    if outputs.sign.is_some() && outputs.receipt.is_none() {
        bail!(table.error("sign", "`sign` has nothing to sign").help("add receipt = \"FILE\""));
    }
    Ok(outputs)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLE: &str = "version = 1\nprotect = ['é/**']\n[check.tests]\ncommand = 'pytest'\n\
        min-tests = 2\nallow = { 'größe*' = 'slow' }\n[check.'b c']\ncommand = '''\ntrue\n'''\n\
        [pipeline]\ncarry = 'a'\n[[step]]\nname = 'p'\ngate = 'plan'\ncommand = 'x'\n\
        [[step]]\nname = 'w'\ngate = 'files'\ncommand = 'x'\neach = 'p'\n";

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_damaged_config_is_read_or_refused_with_its_place(
            at in 0..SAMPLE.len(),
            lost in 0..12_usize,
            noise in "[\\[\\]{}='\"\n.é#a1 ]{0,3}",
        ) {
            let (start, end) = (SAMPLE.floor_char_boundary(at), SAMPLE.floor_char_boundary(at + lost));
            let text = format!("{}{noise}{}", &SAMPLE[..start], &SAMPLE[end..]);
            if let Err(error) = Config::parse(FILE_NAME, text) {
                prop_assert!(error.reason().message.starts_with("truegreen.toml:"));
            }
        }
    }
}
