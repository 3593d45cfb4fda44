metrics-by = { $metrics } por { $dimensions }
metrics-top = top { $count }
metrics-bottom = los { $count } últimos
metrics-since = desde el { $day }
metrics-until = hasta el { $day }
metrics-before = Periodo anterior
metrics-change = Variación
metrics-compared = { $title }: { $value }, frente a { $before } en { $period }
metrics-departs = Esto no se calculó con la definición acordada de { $metric }, por lo que puede diferir de esa cifra.
metrics-unit =
    { $unit ->
        [millisecond] milisegundo
        [second] segundo
        [minute] minuto
        [hour] hora
        [week] semana
        [month] mes
        [quarter] trimestre
        [fiscal_quarter] trimestre fiscal
        [year] año
        [fiscal_year] año fiscal
       *[day] día
    }
metrics-not-verifiable = Esa respuesta proviene de una métrica definida, así que no necesita aprobación.
