# Usage: Rscript call.R <package> <csv> <call on `rows`> [<untimed expression that reshapes `rows`>].
# Prints the best CPU seconds of up to five runs, within about ten seconds.
given <- commandArgs(TRUE)
suppressMessages(library(given[1], character.only = TRUE))
rows <- read.csv(given[2])
if (length(given) > 3) rows <- eval(str2lang(given[4]))
seconds <- c()
while (length(seconds) < 5 && sum(seconds) < 10) {
  seconds <- c(seconds, sum(system.time(suppressMessages(eval(str2lang(given[3]))))[1:2]))
}
cat(min(seconds), "\n")
