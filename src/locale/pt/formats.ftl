list-comma = { ", " }
list-and = { $first } e { $last }
list-or = { $first } ou { $last }
list-more = { $first } e mais { $count }
rows =
    { $count } { $count ->
        [one] linha
       *[other] linhas
    }
month-names = janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
month-abbreviations = jan. fev. mar. abr. mai. jun. jul. ago. set. out. nov. dez.
weekday-names = segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo
date-day = { $day } de { $month } de { $year }
date-moment = { $day }, { $time }
date-week = Semana de { $day }
date-month = { $month } de { $year }
date-short-month = { $month } { $year }
date-quarter = T{ $quarter } { $year }
days-in-month = { $from }–{ $to } de { $month } de { $year }
days-in-year = { $from } de { $month } – { $to } de { $to_month } de { $year }
days-across-years = { $first } – { $last }
quoted = “{ $text }”
