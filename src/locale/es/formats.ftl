list-comma = { ", " }
list-and = { $first } y { $last }
list-or = { $first } o { $last }
list-more = { $first } y { $count } más
rows =
    { $count } { $count ->
        [one] fila
       *[other] filas
    }
month-names = enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
month-abbreviations = ene feb mar abr may jun jul ago sept oct nov dic
weekday-names = lunes martes miércoles jueves viernes sábado domingo
date-day = { $day } { $month } { $year }
date-moment = { $day }, { $time }
date-week = Semana del { $day }
date-month = { $month } de { $year }
date-short-month = { $month } { $year }
date-quarter = T{ $quarter } { $year }
days-in-month = { $from }–{ $to } { $month } { $year }
days-in-year = { $from } { $month } – { $to } { $to_month } { $year }
days-across-years = { $first } – { $last }
quoted = «{ $text }»
