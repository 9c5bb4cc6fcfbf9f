# Usage: Rscript afm.R LOG.csv. Prints glmnet's best CPU seconds to DataShop's optimum, on a ready design matrix.
suppressMessages(library(glmnet))
answers <- read.csv(commandArgs(TRUE)[1])
student <- factor(answers$student)
skill <- factor(answers$skill1)
earlier <- ave(seq_along(skill), answers$student * nlevels(skill) + answers$skill1, FUN = seq_along) - 1
intercepts <- t(fac2sparse(skill))
design <- cbind(t(fac2sparse(student)), intercepts, intercepts * earlier)
is_student <- seq_len(ncol(design)) <= nlevels(student)
is_slope <- seq_len(ncol(design)) > nlevels(student) + nlevels(skill)

# glmnet divides the loss by the rows and scales the penalty factors to a mean of 1.
unit_ridge <- mean(is_student) / nrow(design)
fit <- function() {
  glmnet(design, answers$correct, family = "binomial", alpha = 0, lambda = unit_ridge,
         penalty.factor = as.numeric(is_student), lower.limits = ifelse(is_slope, 0, -Inf),
         intercept = FALSE, standardize = FALSE, thresh = 1e-10, maxit = 1e6)
}
cat(min(replicate(3, sum(system.time(suppressWarnings(fit()))[1:2]))), "\n")
