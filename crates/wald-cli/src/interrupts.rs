//! Putting off Ctrl-C while files appear, when a temporary file may have a name.

use libc::{c_int, sigaction};
use std::sync::atomic::{AtomicI32, Ordering};

const SIGNALS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

static PENDING: AtomicI32 = AtomicI32::new(0);

/// While this lives, a request to stop is noted. It is delivered on drop.
pub struct Held {
    before: [sigaction; 3],
}

extern "C" fn note(signal: c_int) {
    PENDING.store(signal, Ordering::SeqCst);
}

pub fn hold() -> Held {
    // SAFETY: all zeros is a valid `sigaction`, and the handler only stores to an atomic.
    let before = SIGNALS.map(|signal| unsafe {
        let (mut action, mut before): (sigaction, sigaction) = std::mem::zeroed();
        action.sa_sigaction = note as extern "C" fn(c_int) as libc::sighandler_t;
        action.sa_flags = libc::SA_RESTART;
        sigaction(signal, &action, &mut before);
        before
    });
    Held { before }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: this puts back the actions that `hold` was given, and raises a signal that was really sent.
        unsafe {
            for (signal, before) in SIGNALS.into_iter().zip(&self.before) {
                sigaction(signal, before, std::ptr::null_mut());
            }
            let signal = PENDING.swap(0, Ordering::SeqCst);
            if signal != 0 {
                libc::raise(signal);
            }
        }
    }
}
