//! The options that share a search among several processes.

use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use clap::Args;
use occurra::program::read_text;
use occurra::{Cluster, Diagnostic, Options};

use super::copies::{self, Part, Role};
use super::{Result, output, watchdog};

/// Where Slurm and the launchers of MPI tell a process its rank.
const RANK_VARIABLES: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

/// How long a copy has to end by itself after rank 0.
const FOR_ENDING: Duration = Duration::from_millis(250);

#[derive(Args)]
#[command(next_help_heading = "Several processes")]
pub(super) struct ClusterOptions {
    /// Share the search among this many processes on this machine
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), conflicts_with = "equivalence")]
    processes: Option<u16>,
    /// Share the search among the processes in this file, one `host:port` a line
    #[arg(long, value_name = "FILE", requires = "key", conflicts_with_all = ["processes", "equivalence"])]
    hosts: Option<PathBuf>,
    /// This process's line of the hosts, from 0 [default: from Slurm or MPI]
    #[arg(long, value_name = "I", requires = "hosts")]
    rank: Option<usize>,
    /// A file with the secret that the processes share
    #[arg(long, value_name = "FILE", requires = "hosts")]
    key: Option<PathBuf>,
}

/// The processes that rank 0 has started. None outlives it.
#[derive(Default)]
pub(super) struct Copies(Vec<Child>);

impl Drop for Copies {
    fn drop(&mut self) {
        let deadline = Instant::now() + FOR_ENDING;
        for copy in &mut self.0 {
            while matches!(copy.try_wait(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(1));
            }
            _ = copy.kill().and_then(|()| copy.wait());
        }
    }
}

fn refusal(message: &str, file: &Path) -> occurra::Error {
    Diagnostic::error(message).located(file.display()).into()
}

fn read_hosts(file: &Path) -> Result<Vec<String>> {
    let (text, mut hosts) = (read_text(file)?, Vec::new());
    for (number, line) in (1..).zip(text.lines()) {
        let host = line.split('#').next().unwrap_or_default().trim().to_lowercase();
        let has_port = host.rsplit_once(':').is_some_and(|(name, port)| {
            !name.is_empty() && port.parse::<u16>().is_ok_and(|it| it > 0)
        });
        match () {
            () if host.is_empty() => {}
            () if !has_port => {
                return Err(refusal(&format!("line {number} is not `host:port`"), file));
            }
            () if hosts.contains(&host) => {
                return Err(refusal(&format!("line {number} repeats {host}"), file));
            }
            () => hosts.push(host),
        }
    }
    Ok(hosts)
}

impl ClusterOptions {
    /// Makes `options` those of this process's part in the search of the `model`th model of a batch.
    pub fn join(&self, options: &mut Options, (model, path): (usize, &Path)) -> Result<Copies> {
        if let Some(Part { role: Role::Rank { hosts, rank, key }, .. }) = copies::part() {
            let mut cluster = Cluster::new(hosts, rank, key);
            cluster.listener =
                Some(TcpListener::from(std::io::stdin().as_fd().try_clone_to_owned()?).into());
            output::mute();
            options.cluster = Some(cluster);
        } else if let Some((hosts, key)) = self.hosts.as_ref().zip(self.key.as_ref()) {
            let inherited =
                || RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
            let rank = self.rank.or_else(inherited);
            let rank = rank.ok_or_else(|| {
                Diagnostic::error("--hosts needs --rank, unless Slurm or MPI gives it")
            })?;
            (rank > 0).then(output::mute);
            let secret = std::fs::read(key)
                .map_err(|cause| refusal(&format!("cannot read the key: {cause}"), key))?;
            let secret = Some(secret.trim_ascii())
                .filter(|it| !it.is_empty())
                .ok_or_else(|| refusal("the key is empty", key))?;
            options.cluster = Some(Cluster::new(read_hosts(hosts)?, rank, secret));
        } else if let Some(processes) =
            self.processes.filter(|_| watchdog::stopped_already().is_none())
        {
            if processes > 1
                && !std::fs::metadata(path).is_ok_and(|it| it.is_file())
                && (path == "-" || path.exists())
            {
                return Err(refusal("each process reads the model, so it must be a file", path));
            }
            return start(processes.into(), model, options);
        }
        Ok(Copies::default())
    }
}

/// Each copy is handed a socket that is bound already, so no other program can take its port.
fn start(processes: usize, model: usize, options: &mut Options) -> Result<Copies> {
    let listeners = (0..processes).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
    let mut listeners = listeners.collect::<Result<Vec<_>, _>>()?;
    let hosts = listeners.iter().map(|it| it.local_addr().map(|address| address.to_string()));
    let (hosts, mut key) = (hosts.collect::<Result<Vec<_>, _>>()?, vec![0; 32]);
    getrandom::fill(&mut key).map_err(std::io::Error::other)?;
    let mut started = Copies::default();
    for (rank, listener) in (1..).zip(listeners.drain(1..)) {
        let part =
            Part { model, role: Role::Rank { hosts: hosts.clone(), rank, key: key.clone() } };
        let socket = OwnedFd::from(listener);
        started.0.push(copies::start(&part, |it| {
            _ = it.stdin(socket).stdout(Stdio::null()).stderr(Stdio::null())
        })?);
    }
    let mut cluster = Cluster::new(hosts, 0, key);
    cluster.listener = listeners.pop().map(Into::into);
    options.cluster = Some(cluster);
    Ok(started)
}
