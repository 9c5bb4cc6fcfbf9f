# Usage: Rscript pc-discrete.R <csv of categories> <alpha>. Prints the best CPU seconds of bnlearn's PC-stable with G².
library(bnlearn)
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1], colClasses = "factor")
search <- function() suppressWarnings(pc.stable(rows, test = "mi-adf", alpha = as.numeric(arguments[2])))
cat(min(replicate(3, sum(system.time(search())[1:2]))), "\n")
