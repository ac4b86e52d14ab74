//! A combination in an analyst's words.

use super::Combination;
use crate::command::problem::Describe;
use crate::words::{digits, exact, percent, short};

/// Risks that differ by less than this share are called the same.
const SAME: f64 = 1e-6;
/// Past this many standard errors, a difference is not put down to chance.
const IMPLAUSIBLE: f64 = 3.0;

impl Combination {
    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let ([unbiased, sd], [precise, _]) = (self.given.unbiased, self.given.precise);
        let mut lines = vec![format!(
            "The combined estimate is {}. The precise estimate differs from the unbiased one by {} standard errors of \
             their difference.",
            digits(self.estimate, 6),
            digits(self.units.pair.t.abs(), 3)
        )];
        if self.units.pair.is_uninformative() {
            lines.push(
                "That difference is uncorrelated with the unbiased estimate, so the answer is that estimate.".into(),
            );
            return lines;
        }
        if unbiased != precise {
            let share = (self.estimate - unbiased) / (precise - unbiased);
            lines
                .push(format!("It moves {} of the way from the unbiased estimate to the precise one.", percent(share)));
        }
        let against = |risk: f64| match risk / (sd * sd) - 1.0 {
            change if change.abs() < SAME => "the same as".into(),
            change if change < 0.0 => format!("{} below", percent(-change)),
            change => format!("{} above", percent(change)),
        };
        let (worst, error) = (against(self.max_risk), short(self.max_risk.sqrt()));
        match self.given.max_bias {
            Some(bias) => lines.push(format!(
                "If the bias is at most {}, no rule has a lower worst case: the root mean squared error is at most {error}, \
                 and the risk is {worst} the unbiased estimate's.",
                exact(bias)
            )),
            None => {
                let unbiased_case = self.risks(&self.alternatives[0], &[0.0]).map_or(self.max_risk, |risks| risks[0]);
                lines.push(format!(
                    "With no bias its risk is {} the unbiased estimate's. At worst it is {worst} that, a root mean squared error \
                     of {error}.",
                    against(unbiased_case)
                ));
                let among = self.cap.map_or(String::new(), |cap| format!(" that meets the cap of {}", exact(cap)));
                lines.push(format!(
                    "Whatever the bias, its risk is at most {} above that of an oracle who knows how large the bias is. The \
                     least such regret of any rule{among} lies {}.",
                    percent(self.regret.upper - 1.0),
                    self.regret.describe()
                ));
            }
        }
        let unexplained =
            self.given.max_bias.map_or(0.0, |bias| self.units.pair.t.abs() - bias / self.units.pair.sd_difference);
        lines.extend((unexplained > IMPLAUSIBLE).then(|| {
            format!(
                "But the estimates are {} standard errors further apart than that bias explains, so the bound is \
                 implausible and the answer may be far off. Raise --max-bias, or leave it out.",
                digits(unexplained, 2)
            )
        }));
        lines.extend(
            (!self.converged).then(|| "The tolerance was not reached; the figures shown are still true.".into()),
        );
        lines
    }
}
