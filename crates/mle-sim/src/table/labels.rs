//! Labels for terms, made from the labels of what they are built of.

use std::collections::HashMap;

use mle_data::Piece;
use mle_expr::Syntax;
use mle_expr::syntax::Kind;

use super::key;

/// Texts for variables, pieces of terms, whole terms and equations. The largest match wins.
#[derive(Default)]
pub(super) struct Labels(HashMap<String, String>);

/// An expression itself, and the variables in it.
pub(super) fn names_in(expression: &Syntax) -> Vec<String> {
    let variables = expression.names().into_iter().map(str::to_owned);
    variables.chain([expression.to_string()]).collect()
}

impl Labels {
    pub fn set(&mut self, name: &str, text: &str) {
        if text.trim().is_empty() {
            self.0.remove(&key(name));
        } else {
            self.0.insert(key(name), text.to_owned());
        }
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0.get(&key(name)).cloned()
    }

    /// `educ:sexmale` as `Education × Sex: male`. A term with nothing labelled keeps its name.
    pub fn term(&self, name: &str, pieces: &[Piece]) -> String {
        let is_labelled = |piece: &Piece| {
            // A term's name lacks a level that only the data's value labels give.
            let is_unnamed = !name.contains(&piece.suffix);
            is_unnamed || self.get(&piece.to_string()).is_some() || self.touches(&piece.expression)
        };
        let is_indicator =
            matches!(pieces, [piece] if piece.base.is_some() && !name.contains(&piece.suffix));
        self.get(name).filter(|_| !is_indicator).unwrap_or_else(|| {
            if !pieces.iter().any(is_labelled) {
                return name.to_owned();
            }
            let pieces: Vec<_> = pieces.iter().map(|piece| self.piece(piece)).collect();
            pieces.join(" × ")
        })
    }

    /// `fe(state):year` as `State × Year`.
    pub fn absorbed(&self, term: &mle_infer::AbsorbedTerm) -> String {
        let names = term.columns.iter().chain(&term.slope);
        let labels: Vec<_> = names
            .map(|own| self.get(own).unwrap_or_else(|| own.clone()))
            .collect();
        let kind = if term.slope.is_some() {
            "slopes"
        } else {
            "fixed effects"
        };
        format!("{} {kind}", labels.join(" × "))
    }

    fn touches(&self, expression: &Syntax) -> bool {
        let names = names_in(expression);
        names.iter().any(|name| self.get(name).is_some())
    }

    fn piece(&self, piece: &Piece) -> String {
        self.get(&piece.to_string()).unwrap_or_else(|| {
            let text = self.expression(&piece.expression);
            match piece.suffix.as_str() {
                "" => text,
                level => format!("{text}: {level}"),
            }
        })
    }

    /// An expression with labels for its variables, and without `I()` or `factor()` around it.
    pub fn expression(&self, expression: &Syntax) -> String {
        if let Some(label) = self.get(&expression.to_string()) {
            return label;
        }
        let mut node = expression.root();
        if let Kind::Call(call) = node.kind()
            && matches!(call.name(), "I" | "factor")
            && let Some((None, inner)) = call.arguments().next()
        {
            node = inner;
        }
        let mut variables: Vec<_> = node
            .descendants()
            .filter_map(|inner| Some((inner.span(), self.get(inner.as_name()?)?)))
            .collect();
        variables.sort_by_key(|(span, _)| span.start);
        let source = expression.source_text();
        let (mut text, mut done) = (String::new(), node.span().start);
        for (span, label) in variables {
            text.extend([&source[done..span.start], &label]);
            done = span.end;
        }
        let rest = &source[done..node.span().end];
        match rest.strip_suffix("^2") {
            Some(base) => text + base + "²",
            None => text + rest,
        }
    }
}
