list-comma = { ", " }
list-and = { $first } et { $last }
list-or = { $first } ou { $last }
list-more =
    { $first } et { $count } { $count ->
        [one] autre
       *[other] autres
    }
rows =
    { $count } { $count ->
        [one] ligne
       *[other] lignes
    }
month-names = janvier février mars avril mai juin juillet août septembre octobre novembre décembre
month-abbreviations = janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.
weekday-names = lundi mardi mercredi jeudi vendredi samedi dimanche
date-day = { $day } { $month } { $year }
date-moment = { $day } { $time }
date-week = Semaine du { $day }
date-month = { $month } { $year }
date-short-month = { $month } { $year }
date-quarter = T{ $quarter } { $year }
days-in-month = { $from }–{ $to } { $month } { $year }
days-in-year = { $from } { $month } – { $to } { $to_month } { $year }
days-across-years = { $first } – { $last }
quoted = « { $text } »
