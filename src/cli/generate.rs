//! `generate`: shell completions and the man page, from the same definition as `--help`.

use std::io::{self, Write};

use clap::{Args, Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

/// Print shell completions, or the man page
#[derive(Args)]
#[command(after_help = "Examples:
  eval \"$(truegreen generate bash)\"
  truegreen generate man >truegreen.1")]
pub struct Generate {
    /// A shell, or `man`
    what: Product,
}

#[derive(Clone, Copy, ValueEnum)]
enum Product {
    Bash,
    Fish,
    Zsh,
    Man,
}

impl Generate {
    pub fn text(&self, mut definition: Command) -> Result<String, String> {
        let mut out = Vec::new();
        let mut complete =
            |shell| clap_complete::generate(shell, &mut definition, "truegreen", &mut out);
        match self.what {
            Product::Bash => complete(Shell::Bash),
            Product::Fish => complete(Shell::Fish),
            Product::Zsh => complete(Shell::Zsh),
            Product::Man => {
                write_manual(definition, &mut out).map_err(|error| error.to_string())?
            }
        }
        Ok(String::from_utf8_lossy(&out).into_owned())
    }
}

/// One page, with a section for each command and the shared options only once.
fn write_manual(top: Command, out: &mut Vec<u8>) -> io::Result<()> {
    let mut top = top.disable_help_subcommand(true);
    top.build();
    let page = Man::new(top.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    let after = top.get_after_help().map(ToString::to_string).unwrap_or_default();
    for (title, text) in after.split("\n\n").filter_map(|section| section.split_once(":\n")) {
        write_section(&title.to_uppercase(), text, out)?;
    }
    write_commands(&top, &top, out)
}

fn write_commands(parent: &Command, top: &Command, out: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands() {
        if command.has_subcommands() {
            write_commands(command, top, out)?;
            continue;
        }
        let is_shared =
            |arg: &clap::Arg| top.get_arguments().any(|shared| shared.get_id() == arg.get_id());
        let mut own = command
            .clone()
            .mut_args(|arg| if is_shared(&arg) { arg.hide(true) } else { arg })
            .term_width(72);
        let title = command.get_bin_name().unwrap_or(command.get_name()).to_uppercase();
        write_section(&title, &own.render_long_help().to_string(), out)?;
    }
    Ok(())
}

fn write_section(title: &str, preformatted: &str, out: &mut Vec<u8>) -> io::Result<()> {
    writeln!(out, ".SH \"{title}\"\n.nf")?;
    for line in preformatted.lines() {
        // `\&` keeps a leading dot from being a request.
        let line = line.trim_end().replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
        writeln!(out, "\\&{line}")?;
    }
    writeln!(out, ".fi")
}
