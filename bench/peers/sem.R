# Usage: Rscript sem.R data.csv model.txt [graph | fiml | bootstrap]. Prints lavaan's best CPU seconds.
suppressMessages(library(lavaan))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
model <- readLines(arguments[2], warn = FALSE)
mode <- c(arguments, "plain")[3]
work <- function() {
  if (mode == "bootstrap") return(parameterEstimates(sem(model, data, se = "bootstrap", bootstrap = 1000)))
  fit <- sem(model, data, missing = if (mode == "fiml") "ml" else "listwise", auto.cov.y = mode != "graph")
  fitMeasures(fit, c("chisq", "cfi", "tli", "rmsea", "srmr"))
}
runs <- if (mode %in% c("fiml", "bootstrap")) 1 else 8
cat(min(replicate(runs, sum(system.time(work())[1:2]))), "\n")
