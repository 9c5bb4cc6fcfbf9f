# Usage: Rscript aipw.R <csv with columns a, y and covariates>. Prints the result, then the best CPU seconds.
rows <- read.csv(commandArgs(TRUE)[1])

doubly_robust <- function() {
  design <- cbind(1, as.matrix(rows[setdiff(names(rows), c("a", "y"))]))
  propensity <- glm.fit(design, rows$a, family = binomial())$fitted.values
  arm_scores <- function(members, chance) {
    predicted <- drop(design %*% lm.fit(design[members, ], rows$y[members])$coefficients)
    predicted + members * (rows$y - predicted) / chance
  }
  scores <- arm_scores(rows$a == 1, propensity) - arm_scores(rows$a == 0, 1 - propensity)
  c(mean(scores), sd(scores) / sqrt(nrow(rows)))
}

cat(format(doubly_robust(), digits = 9), "\n")
cat(min(replicate(7, sum(system.time(doubly_robust())[1:2]))), "\n")
