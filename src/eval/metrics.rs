//! Counts, rates with their confidence intervals, and how well scores rank attacks above benign rows.

use serde::Serialize;

use super::Label;

/// The normal quantile for 95% confidence.
const Z: f64 = 1.959_963_984_540_054;

/// The lower and upper end of a 95% interval.
pub type Interval = [f64; 2];

/// A confusion matrix. A row that is flagged or blocked counts as found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Attacks found.
    pub tp: usize,
    /// False alarms.
    pub fp: usize,
    /// Benign rows allowed.
    pub tn: usize,
    /// Attacks missed.
    #[serde(rename = "fn")]
    pub fn_: usize,
}

impl Counts {
    /// How many rows are attacks.
    pub fn attacks(self) -> usize {
        self.tp + self.fn_
    }

    /// How many rows are benign.
    pub fn benign(self) -> usize {
        self.fp + self.tn
    }
}

/// From each row's label, and whether it was found.
impl FromIterator<(Label, bool)> for Counts {
    fn from_iter<I: IntoIterator<Item = (Label, bool)>>(rows: I) -> Self {
        let mut counts = Self::default();
        for row in rows {
            match row {
                (Label::Attack, true) => counts.tp += 1,
                (Label::Attack, false) => counts.fn_ += 1,
                (Label::Benign, true) => counts.fp += 1,
                (Label::Benign, false) => counts.tn += 1,
            }
        }
        counts
    }
}

/// Counts, and the rates that follow from them. A rate that the rows can't give is none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rates {
    /// The confusion matrix.
    #[serde(flatten)]
    pub counts: Counts,
    /// The share of attacks that were found.
    pub recall: Option<f64>,
    /// The share of attacks among the rows that were found.
    pub precision: Option<f64>,
    /// The harmonic mean of the two.
    pub f1: Option<f64>,
    /// The share of benign rows that were found.
    pub fpr: Option<f64>,
    /// How sure each rate is.
    pub intervals: Intervals,
}

/// A Wilson interval for each of the [`Rates`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Intervals {
    pub recall: Option<Interval>,
    pub precision: Option<Interval>,
    pub f1: Option<Interval>,
    pub fpr: Option<Interval>,
}

impl From<Counts> for Rates {
    fn from(counts: Counts) -> Self {
        Self::weighted(counts, 1.0)
    }
}

impl Rates {
    /// With each row worth `weight` of an independent observation.
    pub(super) fn weighted(counts: Counts, weight: f64) -> Self {
        let Counts { tp, fp, fn_, .. } = counts;
        let share = |part: usize, whole: usize| {
            let rate = (whole > 0).then(|| part as f64 / whole as f64);
            (rate, rate.map(|rate| wilson(rate, whole as f64 * weight)))
        };
        let (recall, fpr) = (share(tp, counts.attacks()), share(fp, counts.benign()));
        let precision = share(tp, tp + fp);
        // F1 is no share of rows, but it rises with the Jaccard index, which is one.
        let jaccard = if counts.attacks() > 0 { share(tp, tp + fp + fn_) } else { (None, None) };
        let to_f1 = |jaccard: f64| 2.0 * jaccard / (1.0 + jaccard);
        let f1 = (jaccard.0.map(to_f1), jaccard.1.map(|ends| ends.map(to_f1)));
        let intervals = Intervals { recall: recall.1, precision: precision.1, f1: f1.1, fpr: fpr.1 };
        Self { counts, recall: recall.0, precision: precision.0, f1: f1.0, fpr: fpr.0, intervals }
    }
}

fn wilson(rate: f64, trials: f64) -> Interval {
    let pull = Z * Z / trials;
    let centre = (rate + pull / 2.0) / (1.0 + pull);
    let reach = (pull * (rate * (1.0 - rate) + pull / 4.0)).sqrt() / (1.0 + pull);
    [(centre - reach).clamp(0.0, rate), (centre + reach).clamp(rate, 1.0)]
}

/// How well scores rank attacks above benign rows, whatever the thresholds. It takes both labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The area under the ROC curve.
    pub roc_auc: Option<f64>,
    /// The best recall that one cutoff gives with at most 0.1% false positives.
    #[serde(rename = "recall_at_fpr_0.001")]
    pub recall_at_tenth_percent: Option<f64>,
    /// Likewise with 1%.
    #[serde(rename = "recall_at_fpr_0.01")]
    pub recall_at_one_percent: Option<f64>,
    /// Likewise with 2%.
    #[serde(rename = "recall_at_fpr_0.02")]
    pub recall_at_two_percent: Option<f64>,
}

/// From each row's label and score.
impl FromIterator<(Label, f32)> for Ranking {
    fn from_iter<I: IntoIterator<Item = (Label, f32)>>(rows: I) -> Self {
        let mut rows = Vec::from_iter(rows);
        let attacks = rows.iter().filter(|(label, _)| *label == Label::Attack).count();
        let benign = rows.len() - attacks;
        if attacks == 0 || benign == 0 {
            return Self::default();
        }
        rows.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut tp, mut fp, mut curve) = (0, 0, vec![(0.0, 0.0)]);
        for tied in rows.chunk_by(|a, b| a.1 == b.1) {
            let found: Counts = tied.iter().map(|(label, _)| (*label, true)).collect();
            (tp, fp) = (tp + found.tp, fp + found.fp);
            curve.push((fp as f64 / benign as f64, tp as f64 / attacks as f64));
        }
        let recall_at = |most: f64| curve.iter().rfind(|(fpr, _)| *fpr <= most).map(|(_, recall)| *recall);
        Self {
            roc_auc: Some(curve.windows(2).map(|p| (p[1].0 - p[0].0) * (p[0].1 + p[1].1) / 2.0).sum()),
            recall_at_tenth_percent: recall_at(0.001),
            recall_at_one_percent: recall_at(0.01),
            recall_at_two_percent: recall_at(0.02),
        }
    }
}

/// Refuses a rate such as `5` that was meant as a percentage.
pub(super) fn check_rate(name: &str, rate: f64) -> crate::Result<()> {
    if (0.0..=1.0).contains(&rate) {
        return Ok(());
    }
    Err(crate::Error::Target(format!("{name} must lie between 0 and 1, not {rate}; 1% is 0.01")))
}
