list-comma = { ", " }
list-and = { $first } and { $last }
list-or = { $first } or { $last }
list-more = { $first } and { $count } more
rows =
    { $count } { $count ->
        [one] row
       *[other] rows
    }
# Names in order, with one space between them.
month-names = January February March April May June July August September October November December
month-abbreviations = Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec
weekday-names = Monday Tuesday Wednesday Thursday Friday Saturday Sunday
date-day = { $day } { $month } { $year }
date-moment = { $day } { $time }
date-week = Week of { $day }
date-month = { $month } { $year }
date-short-month = { $month } { $year }
date-quarter = Q{ $quarter } { $year }
days-in-month = { $from }–{ $to } { $month } { $year }
days-in-year = { $from } { $month } – { $to } { $to_month } { $year }
days-across-years = { $first } – { $last }
quoted = “{ $text }”
