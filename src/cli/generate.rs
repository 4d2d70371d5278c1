//! `fencepost generate`: what is made from the code, so that it cannot drift from it.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Command, Outcome};
use crate::report::stdout;
use crate::scanner::ConfiguredScanner;
use crate::scanner::catalog::Catalog;
use crate::{boundary, config, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    artifact: Artifact,
}

#[derive(clap::Subcommand)]
enum Artifact {
    /// Print the completion script for a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    /// Print the JSON Schema of .fencepost.json
    ConfigSchema,
    /// Print the JSON Schema of `pack --format json`
    PacketSchema,
    /// Print the reference of the built-in rules, in Markdown
    Rules,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    // Buffered, because the completion writer panics when it cannot write.
    let mut out = Vec::new();
    match args.artifact {
        Artifact::Completions { shell } => {
            clap_complete::generate(shell, &mut Command::command(), "fencepost", &mut out);
        }
        Artifact::Man => man_page(&mut out)?,
        Artifact::ConfigSchema => writeln!(out, "{:#}", config::schema())?,
        Artifact::PacketSchema => out.extend(boundary::PACKET_SCHEMA.as_bytes()),
        Artifact::Rules => {
            report::rules::reference(&mut out, &Catalog::new(&ConfiguredScanner::default()))?
        }
    }
    stdout().write_all(&out)?;
    Ok(Outcome::Success)
}

/// One page with a section for each command, so that there is one file to install.
fn man_page(out: &mut Vec<u8>) -> io::Result<()> {
    let mut root = Command::command().disable_help_subcommand(true);
    root.build();
    let page = Man::new(root.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    root.get_subcommands()
        .try_for_each(|command| man_section(out, command))
}

fn man_section(out: &mut Vec<u8>, command: &clap::Command) -> io::Result<()> {
    if command.has_subcommands() {
        let mut commands = command.get_subcommands();
        return commands.try_for_each(|command| man_section(out, command));
    }
    let (page, mut roff) = (Man::new(command.clone()), Vec::new());
    page.render_synopsis_section(&mut roff)?;
    page.render_description_section(&mut roff)?;
    page.render_options_section(&mut roff)?;
    if command.get_after_help().is_some() {
        page.render_extra_section(&mut roff)?;
    }
    writeln!(out, ".SS {}", command.get_bin_name().unwrap_or_default())?;
    // Each part comes with a heading of its own, and with a preamble that the page already has.
    for line in String::from_utf8_lossy(&roff).lines() {
        match line.split(' ').next() {
            Some(".SH") => writeln!(out, ".PP")?,
            Some(".ie" | ".el") => {}
            _ => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}
