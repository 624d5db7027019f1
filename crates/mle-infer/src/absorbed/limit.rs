//! Limits in which coefficients run off: the first equation's together with effects, and those of
//! the other equations as they would in any sum over rows.

use faer::Mat;
use mle_dist::Sample;
use mle_groups::absorbed::{Absorbed, Concentrated, Freedom, Point};
use mle_optim::linalg::add_multiple;

use super::ConcentratedLikelihood;
use crate::estimate::limit::{Clue, Cone, Course, Limit, Runoff, StandIn};
use crate::estimate::space::{Linear, Space};
use crate::likelihood::LogLikelihood;
use crate::row_sum::RowSum;
use crate::vector::unit;
use crate::{Error, Omission};

/// The directions of a space that leave some parameters as they are.
fn holding(space: &Space, held: impl Iterator<Item = usize>, count: usize) -> Space {
    let mut space = space.clone();
    // One that the space fixes already is no direction in either case.
    for own in held {
        let _ = space.restrict(Linear::fixing(own, 0.0, count), |_| 1.0);
    }
    space
}

impl ConcentratedLikelihood {
    /// The limit within a `space` that a climb is heading for, and the likelihood there.
    pub(super) fn recession(
        &self,
        space: &Space,
        clue: Clue<'_>,
    ) -> Result<Option<(Limit, Self)>, Error> {
        let Some(here) = (match clue {
            Clue::Climb(at, _) => self.at(at),
            Clue::Columns => None,
        }) else {
            return Ok(None);
        };
        let (sample, count) = (self.rows.likelihood.sample(), self.parameters().len());
        let first = sample.parameters_of(0);
        let of_first = holding(space, (0..count).filter(|own| !first.contains(own)), count);
        let Some((model, anchor, own)) = self.of_first_equation(&of_first, &here) else {
            return Ok(None);
        };
        let other =
            self.of_other_equations(&holding(space, first.into_iter(), count), &here, clue)?;
        let Some(mut limit) = own.into_iter().chain(other).reduce(Limit::joined) else {
            return Ok(None);
        };
        let model = model.over(self.shifted(&limit));
        for vector in limit.span.iter_mut().chain([&mut limit.direction]) {
            self.basis.to_user(vector);
        }
        limit.find_runoffs();
        let anchor = model
            .climb_from(anchor.point(), &|| ())
            .and_then(|climb| climb.settle());
        Ok(anchor.map(|(model, anchor)| (limit, self.with(model, anchor))))
    }

    /// The working rows with the other equations in a limit of the working parameters.
    fn shifted(&self, limit: &Limit) -> Sample<'static> {
        let rows = limit.shift_all(&self.unlimited.likelihood().sample().clone().into());
        rows.pattern().clone()
    }

    /// Climbs on in the first equation. The coefficients that no live row then speaks for have run off.
    fn of_first_equation(
        &self,
        space: &Space,
        here: &Concentrated,
    ) -> Option<(Absorbed, Concentrated, Option<Limit>)> {
        let (count, free) = (self.parameters().len(), space.free());
        let directions: Vec<_> = (0..free.len())
            .map(|own| space.direction(&unit(own, free.len())))
            .collect();
        let directions = Mat::from_fn(count, free.len(), |i, j| directions[j][i]);
        let freedom = Freedom {
            all: directions.as_ref(),
            first: directions.as_ref(),
            follows_coefficients: true,
        };
        let (model, anchor) = self
            .model
            .climb_from(here.point(), &|| ())?
            .maximize(freedom)?;
        let Some(drift) = model.drift() else {
            return Some((model, anchor, None));
        };
        let unseen = model.unseen(directions.as_ref())?;
        let limit = (!unseen.is_empty()).then(|| Limit {
            direction: drift.coefficients.clone(),
            pins: unseen.iter().map(|own| free[own.0]).collect(),
            span: unseen.into_iter().map(|own| own.1).collect(),
            cone: Cone::default(),
            stand_ins: vec![StandIn::Nowhere; model.likelihood().sample().predictors()],
            tolerance: 1e-9,
            margins: model.separated_rows(),
            rows: model.separated_rows(),
            runoffs: vec![None; count],
            effects: drift.effects.clone(),
        });
        Some((model, anchor, limit))
    }

    fn of_other_equations(
        &self,
        space: &Space,
        here: &Concentrated,
        clue: Clue<'_>,
    ) -> Result<Option<Limit>, Error> {
        if space.free().is_empty() {
            return Ok(None);
        }
        let likelihood = self.model.with_offsets(here.point().effects);
        let rows = RowSum::new(
            &likelihood,
            likelihood.sample().clone().into(),
            self.rows.weighting,
        )?;
        let mut limit = rows.limit(space, clue)?.map(|found| found.0);
        limit
            .iter_mut()
            .for_each(|own| own.stand_ins[0] = StandIn::Nowhere);
        Ok(limit)
    }

    /// The likelihood in a limit that was found before.
    pub(super) fn in_limit(&self, limit: &Limit) -> Option<Self> {
        let mut working =
            Some(limit.clone()).filter(|own| own.fits(self.rows.likelihood.sample()))?;
        self.basis.to_working(&mut working.direction);
        let mut model = self.unlimited.over(self.shifted(&working));
        if limit.effects.len() == model.levels().count() {
            model = model.along(Point::new(working.direction, working.effects));
        }
        let (model, anchor) = model.climb_from(self.anchor.point(), &|| ())?.settle()?;
        Some(self.with(model, anchor))
    }
}

impl Limit {
    /// That of the first equation together with that of the others.
    fn joined(mut self, other: Self) -> Self {
        add_multiple(&mut self.direction, 1.0, &other.direction);
        self.span.extend(other.span);
        self.pins.extend(other.pins);
        Self {
            margins: self.margins + other.margins,
            rows: self.rows.max(other.rows),
            stand_ins: other.stand_ins,
            runoffs: other.runoffs,
            ..self
        }
    }

    /// Marks each parameter that the directions move. Its sign is that of the way found, if no
    /// other direction can undo that.
    fn find_runoffs(&mut self) {
        let moved = |vector: &Vec<f64>| vector.iter().filter(|&&entry| entry != 0.0).count();
        for (own, runoff) in self
            .runoffs
            .iter_mut()
            .enumerate()
            .filter(|own| own.1.is_none())
        {
            let vectors: Vec<_> = self
                .span
                .iter()
                .filter(|vector| vector[own] != 0.0)
                .collect();
            let has_sign = |vector: &Vec<f64>| {
                let along = self.direction[own] / vector[own];
                let mut others = vector.iter().zip(&self.direction);
                let is_whole =
                    others.all(|(a, b)| *a == 0.0 || (along * a - b).abs() <= 1e-6 * b.abs());
                self.direction[own].abs() > 1e-9 && (moved(vector) == 1 || is_whole)
            };
            let course = match vectors[..] {
                [] => continue,
                [only] if has_sign(only) && self.direction[own] > 0.0 => Course::Up,
                [only] if has_sign(only) => Course::Down,
                _ => Course::Undetermined,
            };
            let reason = Omission::Separation;
            *runoff = Some(Runoff { reason, course });
        }
    }
}
