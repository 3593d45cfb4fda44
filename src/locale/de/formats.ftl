list-comma = { ", " }
list-and = { $first } und { $last }
list-or = { $first } oder { $last }
list-more = { $first } und { $count } weitere
rows =
    { $count } { $count ->
        [one] Zeile
       *[other] Zeilen
    }
month-names = Januar Februar März April Mai Juni Juli August September Oktober November Dezember
month-abbreviations = Jan. Feb. März Apr. Mai Juni Juli Aug. Sept. Okt. Nov. Dez.
weekday-names = Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag
date-day = { $day }. { $month } { $year }
date-moment = { $day }, { $time }
date-week = Woche ab { $day }
date-month = { $month } { $year }
date-short-month = { $month } { $year }
date-quarter = Q{ $quarter } { $year }
days-in-month = { $from }.–{ $to }. { $month } { $year }
days-in-year = { $from }. { $month } – { $to }. { $to_month } { $year }
days-across-years = { $first } – { $last }
quoted = „{ $text }“
