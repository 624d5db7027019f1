# One R peer on one workload of families.py, given the workload, the package and the file.
# Prints `RESULT name seconds value`: the best time of a few runs, and the slope of x1.
args <- commandArgs(TRUE)
suppressMessages(library(args[2], character.only = TRUE))
d <- data.table::fread(args[3], data.table = FALSE)
set.seed(1)
model <- function(response, more = "") as.formula(paste(response, "~", paste0("x", 1:10, collapse = " + "), more))

# Without `fnscale` flexsurv is many times slower. From its own start it can miss the maximum.
duration <- function(response, dist) {
  coef(flexsurvreg(model(response), data = d, dist = dist, inits = c(1, 1), control = list(fnscale = nrow(d), reltol = 1e-10)))
}

# The slope in the larger class. EM's default tolerance stops well short of the maximum.
mixture <- function(family) {
  fit <- flexmix(model("y"), d, k = 2, model = FLXMRglm(family = family), control = list(tolerance = 1e-9, iter.max = 1000))
  c(x1 = parameters(fit)["coef.x1", which.max(prior(fit))])
}

# Without `timefix`, coxph leaves close times untied.
cox <- function(formula) coef(coxph(formula, d, control = coxph.control(timefix = FALSE)))

once <- function() switch(args[1],
  "gompertz" = duration("Surv(y, s)", "gompertz"),
  "weibull-entry" = duration("Surv(entry, y, s)", "weibull"),
  "truncated-poisson" = coef(vglm(model("y"), pospoisson(), d)),
  "truncated-negbin" = fixef(glmmTMB(model("y"), d, truncated_nbinom2()))$cond,
  "ologit-scale" = coef(clm(model("factor(y)"), scale = ~z, data = d)),
  "ologit-nominal" = coef(clm(model("factor(y)"), nominal = ~z, data = d)),
  "nlogit" = coef(mlogit(model("y", "| 0"), dfidx::dfidx(d, idx = c("id", "alt")), nests = list(ab = c("a", "b"), cd = c("c", "d")))),
  "normal-classes" = mixture("gaussian"),
  "poisson-classes" = mixture("poisson"),
  "cox" = cox(model("Surv(y, s)")),
  "cox-strata" = cox(model("Surv(y, s)", "+ strata(g)")),
  "cox-spells" = cox(model("Surv(entry, y, s)"))
)

times <- c()
while (length(times) < 3 && sum(times) < 5) {
  began <- Sys.time()
  slope <- once()[["x1"]]
  times <- c(times, as.numeric(Sys.time() - began, units = "secs"))
}
cat(sprintf("RESULT %s %.6f %.10g\n", args[1], min(times), slope))
