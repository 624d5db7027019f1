# Times the censoring study in R: 1,000 tobit fits to 1,000 fresh rows each.
# Prints `RESULT name seconds value`, where the value is the mean slope.
library(survival)
set.seed(1)
once <- function() {
  x <- rnorm(1000, 2, 2)
  y <- pmax(5 + 0.5 * x + rnorm(1000), 7.25)
  coef(survreg(Surv(y, y > 7.25, type = "left") ~ x, dist = "gaussian"))[["x"]]
}
seconds <- system.time(slope <- mean(replicate(1000, once())))[["elapsed"]]
cat(sprintf("RESULT censoring %.4f %.8g\n", seconds, slope))
