//! What other programs and textbooks call the families.

use mle_expr::syntax::nearest;

/// Each family, and its other names in lower case without punctuation.
const SYNONYMS: [(&str, &str); 32] = [
    (
        "normal",
        "gaussian ols lm linear reg regress regression hetregress norm",
    ),
    ("student", "t studentt tdist robust rreg rlm"),
    (
        "logit",
        "binomial bernoulli logistic binary binom binreg blogit glogit quasibinomial lrm",
    ),
    ("probit", "hetprobit hetprob bprobit"),
    (
        "ologit",
        "ordinal ordered orderedlogit polr clm cumulative proportionalodds",
    ),
    ("oprobit", "orderedprobit"),
    (
        "mlogit",
        "multinomial multinom multinomiallogit mnlogit mnl categorical softmax",
    ),
    (
        "clogit",
        "conditional conditionallogit asclogit cmclogit mcfadden",
    ),
    ("mprobit", "multinomialprobit mnp asmprobit cmmprobit"),
    ("betabinomial", "betabin"),
    ("poisson", "pois count quasipoisson ppml"),
    (
        "negbin",
        "negativebinomial negbinomial nbinom nbinom2 nb nb2 nbreg gnbreg glmnb",
    ),
    ("zip", "zeroinfl zeroinflated zeroinflatedpoisson"),
    (
        "zinb",
        "zeroinflatednegbin zeroinflatednegbinomial zeroinflatednegativebinomial",
    ),
    ("hurdle-poisson", "hurdle"),
    ("hurdle-negbin", "hurdlenegbinomial hurdlenegativebinomial"),
    ("beta", "betareg"),
    ("gumbel", "extremevalue"),
    ("tobit", "censored censreg cnreg"),
    ("truncated", "truncreg"),
    ("interval", "intreg"),
    ("heckman", "heckit selection sampleselection"),
    ("weibull", "survreg streg aft survival duration"),
    ("cox", "coxph stcox phreg proportionalhazards"),
    ("biprobit", "bivariateprobit bvprobit"),
    ("heckprobit", "heckprob"),
    ("nlogit", "nested nestedlogit"),
    ("truncated-poisson", "ztp tpoisson pospoisson"),
    ("truncated-negbin", "ztnb tnbreg posnegbinomial"),
    ("gompertz", "gomp"),
    ("lognormal", "lnormal lnorm"),
    ("loglogistic", "llogistic llogis fisk"),
];

/// The family that a name most likely stands for, as a synonym or a misspelling.
pub(super) fn meant_by<'a>(name: &str, families: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let synonyms = (SYNONYMS.iter())
        .flat_map(|&(family, others)| others.split(' ').map(move |other| (other, family)));
    let plain: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
    // A letter or two turn one command into another, as `regress` into `ivregress`.
    let is_near = |&(other, _): &(&str, &str)| {
        let begins_alike = plain.to_lowercase().starts_with(&other[..1]);
        other.eq_ignore_ascii_case(&plain) || begins_alike && other.len() > 5
    };
    let spellings: Vec<_> = families
        .map(|own| (own, own))
        .chain(synonyms.filter(is_near))
        .collect();
    let found = nearest(&plain, spellings.iter().map(|&(spelling, _)| spelling))?;
    (spellings.iter()).find_map(|&(spelling, family)| (spelling == found).then_some(family))
}

#[cfg(test)]
mod tests {
    use crate::Error;
    use crate::families::by_name;

    #[test]
    fn a_name_from_another_program_points_to_the_family() {
        let pairs = [
            ("binomial", "logit"),
            ("Bernoulli", "logit"),
            ("binomal", "logit"),
            ("logistic", "logit"),
            ("gaussian", "normal"),
            ("OLS", "normal"),
            ("glm.nb", "negbin"),
            ("negative_binomial", "negbin"),
            ("beta-binomial", "betabinomial"),
            ("log-logistic", "loglogistic"),
            ("probti", "probit"),
        ];
        let listed = (super::SYNONYMS.iter())
            .flat_map(|&(family, others)| others.split(' ').map(move |other| (other, family)));
        for (name, family) in listed.chain(pairs) {
            let Err(Error::UnknownFamily { nearest, .. }) = by_name(name) else {
                panic!("`{name}` is a family");
            };
            assert_eq!(nearest.as_deref(), Some(family), "{name}");
            assert!(by_name(family).is_ok(), "{family}");
        }
        for name in ["glm", "glmer", "ivregress"] {
            assert!(
                matches!(
                    by_name(name),
                    Err(Error::UnknownFamily { nearest: None, .. })
                ),
                "{name}"
            );
        }
    }
}
