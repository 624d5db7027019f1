//! The algebra of terms: what `+ - : * / ^ %in%` do to ordered sets of them.

use rustc_hash::FxHashSet;

use super::{FormulaErrorKind, MAX_COLUMNS, MAX_ORDER};

/// How many terms an expansion may form, repeats included. The largest full factorial that fits
/// in `MAX_COLUMNS` needs about half as many.
pub(super) const MAX_STEPS: usize = 4_000_000;

/// The components of a term, by number and in ascending order.
pub(super) type Term = Vec<usize>;

type Checked<T> = Result<T, FormulaErrorKind>;

/// Distinct terms in order of arrival.
#[derive(Clone, Default)]
pub(super) struct TermSet {
    terms: Vec<Term>,
    members: FxHashSet<Term>,
}

impl TermSet {
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The terms in R's order: main effects first, then pairs, and so on.
    pub fn into_sorted(mut self) -> Vec<Term> {
        self.terms.sort_by_key(Vec::len);
        self.terms
    }
}

/// Does the operations, and refuses as soon as a result or the work on the way grows too large.
pub(super) struct Algebra {
    steps_left: usize,
    scratch: Term,
}

impl Algebra {
    pub fn new() -> Algebra {
        Algebra {
            steps_left: MAX_STEPS,
            scratch: Term::new(),
        }
    }

    fn spend(&mut self, steps: usize) -> Checked<()> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.ok_or(FormulaErrorKind::TooManySteps)?;
        Ok(())
    }

    /// Adds the term that has the components of both `a` and `b`.
    pub fn insert(&mut self, set: &mut TermSet, a: &[usize], b: &[usize]) -> Checked<()> {
        self.spend(1)?;
        let term = &mut self.scratch;
        term.clear();
        term.extend(a.iter().chain(b));
        term.sort_unstable();
        term.dedup();
        if term.len() > MAX_ORDER {
            return Err(FormulaErrorKind::InteractionTooLong);
        }
        if !set.members.contains(term) {
            if set.terms.len() == MAX_COLUMNS {
                return Err(FormulaErrorKind::TooManyTerms);
            }
            set.members.insert(term.clone());
            set.terms.push(term.clone());
        }
        Ok(())
    }

    /// `left + right`
    pub fn add(&mut self, mut left: TermSet, right: &TermSet) -> Checked<TermSet> {
        for term in &right.terms {
            self.insert(&mut left, term, &[])?;
        }
        Ok(left)
    }

    /// `left - right`
    pub fn remove(&mut self, mut left: TermSet, right: &TermSet) -> Checked<TermSet> {
        // Passing over a term costs far less than making one.
        self.spend(left.terms.len() / 16)?;
        left.terms.retain(|term| !right.members.contains(term));
        for term in &right.terms {
            left.members.remove(term);
        }
        Ok(left)
    }

    /// `left:right`
    pub fn interact(&mut self, left: &TermSet, right: &TermSet) -> Checked<TermSet> {
        let mut product = TermSet::default();
        for a in &left.terms {
            for b in &right.terms {
                self.insert(&mut product, a, b)?;
            }
        }
        Ok(product)
    }

    /// `left * right`
    pub fn cross(&mut self, left: TermSet, right: &TermSet) -> Checked<TermSet> {
        let product = self.interact(&left, right)?;
        let both = self.add(left, right)?;
        self.add(both, &product)
    }

    /// `inner %in% outer`: each inner term with everything that is in any outer one.
    pub fn within(&mut self, inner: &TermSet, outer: &TermSet) -> Checked<TermSet> {
        let mut everything = TermSet::default();
        self.spend(outer.terms.len())?;
        self.insert(&mut everything, &outer.terms.concat(), &[])?;
        self.interact(inner, &everything)
    }

    /// `outer / inner`
    pub fn nest(&mut self, outer: TermSet, inner: &TermSet) -> Checked<TermSet> {
        let nested = self.within(inner, &outer)?;
        self.add(outer, &nested)
    }

    /// `base ^ exponent`
    pub fn power(&mut self, base: &TermSet, exponent: usize) -> Checked<TermSet> {
        let mut result = base.clone();
        for _ in 1..exponent.min(base.terms.len()) {
            result = self.interact(base, &result)?;
        }
        Ok(result)
    }
}
