//! A progress bar for long work on a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use wald::Monitor;

const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);
const CELLS: usize = 30;

/// The name of the current stage, and the share of its pass over the table that is done.
#[derive(Clone, Default)]
pub struct Stage(Arc<Mutex<(&'static str, f64)>>);

impl Stage {
    fn with<T>(&self, change: impl FnOnce(&mut (&'static str, f64)) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn begin(&self, name: &'static str) {
        self.with(|state| *state = (name, 0.0));
    }

    pub fn reach(&self, share: f64) {
        self.with(|state| state.1 = share);
    }

    /// A bar for the pass over the table, or else for the library's steps, or else a clock.
    fn line(&self, monitor: &Monitor, elapsed: Duration) -> String {
        let ((name, pass), (done, total)) = (self.with(|state| *state), monitor.progress());
        let share = match pass > 0.0 {
            true => pass.min(1.0),
            false if done < total => done as f64 / total as f64,
            false => return format!("{name}, {} s", elapsed.as_secs()),
        };
        format!("{name} [{:CELLS$}] {:3.0}%", "#".repeat((share * CELLS as f64) as usize), 100.0 * share)
    }
}

/// While this lives, standard error shows how far the work is.
pub struct Progress {
    pub stage: Stage,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn start(name: &'static str, monitor: &Monitor) -> Self {
        let stage = Stage::default();
        stage.begin(name);
        let painter = io::stderr().is_terminal().then(|| {
            let ((finish, finished), stage, monitor) = (mpsc::channel(), stage.clone(), monitor.clone());
            let paint = move || {
                let (start, mut last, mut painted) = (Instant::now(), String::new(), 0);
                while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let line = stage.line(&monitor, start.elapsed());
                    // Only a change is painted, so a pager that holds up the output keeps its screen.
                    if start.elapsed() > DELAY && line != last {
                        let _ = write!(io::stderr(), "\r{line:painted$}");
                        painted = painted.max(line.len());
                    }
                    last = line;
                }
                if painted > 0 {
                    let _ = write!(io::stderr(), "\r{:painted$}\r", "");
                }
            };
            (finish, std::thread::spawn(paint))
        });
        Self { stage, painter }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((finish, painter)) = self.painter.take() {
            drop(finish);
            let _ = painter.join();
        }
    }
}
