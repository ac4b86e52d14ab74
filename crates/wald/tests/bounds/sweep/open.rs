//! Minimax problems on open ranges. Invariance gives their risks, which a half-line shares with the whole space.

use super::{Finding, log_uniform};
use crate::calls::{options, with_saved};
use crate::support::Random;

pub fn examine(random: &mut Random) -> Finding {
    let (scale, shape, count) =
        (log_uniform(random, 1e-9, 1e9), log_uniform(random, 2.5, 1e5), log_uniform(random, 1.0, 1e4).round());
    let end = format!("{:.2e}", scale * log_uniform(random, 1e-2, 1e2));
    let half_line = random.pick(&["", "", " --range END..", " --range ..END"]).replace("END", &end);
    let (model, call, exact) = match random.pick(&[0, 1, 2, 3, 4, 5, 6, 7, 8]) {
        0 => (format!("normal({scale})"), format!("squared{half_line}"), scale * scale),
        1 => (format!("normal({scale})"), format!("absolute{half_line}"), scale * (2.0 / std::f64::consts::PI).sqrt()),
        2 => (format!("normal({scale})"), format!("linex({})", 0.5 / scale), 0.125),
        3 => (format!("poisson({scale})"), "weighted(1/theta)".into(), 1.0 / scale),
        4 => (format!("variance({shape})"), format!("relative{half_line}"), 2.0 / (shape + 2.0)),
        5 => (format!("gamma({shape})"), "relative --target 1/theta".into(), 1.0 / (shape + 1.0)),
        6 => (format!("gamma({shape})"), "relative".into(), 1.0 / (shape - 1.0)),
        7 => ("uniform".into(), format!("relative --n {count}"), (count + 1.0).powi(-2)),
        _ => (format!("laplace({scale})"), "squared".into(), 2.0 * scale * scale),
    };
    let call = format!("--tol 1e-6 --loss {call}");
    let reopened = wald::minimax(&model, &options(&call).unwrap()).and_then(|best| {
        let options = with_saved(options("--rule @saved")?, best.to_save()?.to_string());
        Ok((best, wald::risk(&model, &options)?.rules[0].worst.risk))
    });
    let call = format!("minimax '{model}' {call}");
    match reopened {
        Err(error) => Finding::refused(&call, &error),
        Ok((best, worst))
            if best.risk.lower > exact * (1.0 + 1e-12) || best.risk.upper.min(worst) < exact * (1.0 - 1e-12) =>
        {
            Finding::False(format!("{call}: {:?} and {worst} against {exact}", best.risk))
        }
        Ok((best, _)) if !best.converged() => Finding::Missed(format!("{call}: gap {:.1e}", best.risk.gap())),
        Ok(_) => Finding::Reached,
    }
}
