//! `occurra completions` and `occurra man`: the help, in the forms that shells and `man` read.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::roff::{Roff, bold, roman};

use super::{Cli, Result, Status, output};

/// Print completions for a shell
#[derive(Args)]
#[command(after_help = "Example:
  occurra completions bash > ~/.local/share/bash-completion/completions/occurra")]
pub(super) struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<Status> {
        // Into memory first, since the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "occurra", &mut script);
        output::print(String::from_utf8_lossy(&script))?;
        Ok(Status::Done)
    }
}

/// Print the man page
#[derive(Args)]
#[command(after_help = "Example:
  occurra man > ~/.local/share/man/man1/occurra.1")]
pub(super) struct Man {}

impl Man {
    /// One page for all commands, so that there is one file to install.
    pub fn run(&self) -> Result<Status> {
        output::write_to(None, |out| {
            let page = clap_mangen::Man::new(Cli::command());
            page.render_title(out)?;
            page.render_name_section(out)?;
            page.render_synopsis_section(out)?;
            page.render_options_section(out)?;
            let mut roff = Roff::new();
            roff.control("SH", ["COMMANDS"]);
            for command in Cli::command().get_subcommands() {
                let name = format!("occurra {}", command.get_name());
                let help =
                    command.clone().bin_name(&name).term_width(72).render_long_help().to_string();
                roff.control("PP", []).text([bold(name)]).control("RS", []).control("nf", []);
                help.lines().for_each(|line| _ = roff.text([roman(line)]));
                roff.control("fi", []).control("RE", []);
            }
            roff.to_writer(out)?;
            page.render_extra_section(out)?;
            page.render_version_section(out)?;
            Ok(out.flush()?)
        })?;
        Ok(Status::Done)
    }
}
