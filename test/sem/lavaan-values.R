# Fits lavaan-cases.json with lavaan, and writes lavaan-values.json. From this folder: Rscript lavaan-values.R
suppressMessages({ library(lavaan); library(jsonlite) })
data <- lapply(fromJSON(system("npx tsx lavaan-data.ts", intern = TRUE)), as.data.frame)
measures <- c("npar", "chisq", "df", "baseline.chisq", "baseline.df", "cfi", "tli", "rmsea", "rmsea.ci.lower",
  "rmsea.ci.upper", "rmsea.pvalue", "srmr", "logl", "bic", "chisq.scaled", "baseline.chisq.scaled", "cfi.scaled",
  "rmsea.scaled", "rmsea.ci.upper.scaled")
key <- function(t) ifelse(t$op == ":=", t$lhs, paste0(t$lhs, t$op, t$rhs))
groupOf <- function(t) if (is.null(t$group)) rep(1, nrow(t)) else pmax(1, t$group)

fitCase <- function(case) {
  options <- lapply(case$options, unlist)
  call <- if (isTRUE(options$growth)) "growth" else "sem"
  options$growth <- NULL
  names(options) <- gsub("([A-Z])", ".\\L\\1", names(options), perl = TRUE)
  do.call(call, c(list(model = case$model, data = if (isTRUE(case$gaps)) data$gapped else data$complete), options))
}

describe <- function(fit) {
  stopifnot(lavInspect(fit, "converged"))
  table <- subset(parTable(fit), op != "==")
  standard <- subset(standardizedSolution(fit), op != "==")
  indices <- head(modindices(fit, sort = TRUE), 3)
  all <- unclass(fitMeasures(fit))
  scores <- if (length(lavNames(fit, "lv")) > 0) lavPredict(fit)
  list(
    parameters = unname(data.frame(key(table), groupOf(table), table$est, table$se, standard$est.std)),
    fit = as.list(all[intersect(measures, names(all))]),
    modifications = unname(data.frame(key(indices), groupOf(indices), indices$mi, indices$epc)),
    scores = if (!is.null(scores)) unname((if (is.list(scores)) scores[[1]] else scores)[1:5, , drop = FALSE])
  )
}

cases <- fromJSON("lavaan-cases.json", simplifyVector = FALSE)
fits <- setNames(lapply(cases, fitCase), sapply(cases, `[[`, "id"))
values <- lapply(fits, describe)
freer <- fitCase(modifyList(cases[[5]], list(options = list(groupEqual = NULL))))
values$differences <- list(
  plain = unlist(lavTestLRT(fits$configural, fits$`scalar-invariance`)[2, c("Chisq diff", "Df diff", "Pr(>Chisq)")]),
  scaled = unlist(lavTestLRT(freer, fits$`groups-mlm`)[2, c("Chisq diff", "Df diff", "Pr(>Chisq)")])
)
values$peer <- paste("lavaan", packageDescription("lavaan")$Version)
lines <- sapply(values, toJSON, auto_unbox = TRUE, digits = I(8), na = "null", null = "null", dataframe = "values")
writeLines(c("{", paste0('"', names(lines), '": ', lines, collapse = ",\n"), "}"), "lavaan-values.json")
