metrics-by = { $metrics } por { $dimensions }
metrics-top = top { $count }
metrics-bottom = os { $count } últimos
metrics-since = desde { $day }
metrics-until = até { $day }
metrics-before = Período anterior
metrics-change = Variação
metrics-compared = { $title }: { $value }, contra { $before } em { $period }
metrics-departs = Isto não foi calculado pela definição acordada de { $metric }, e por isso pode diferir desse valor.
metrics-unit =
    { $unit ->
        [millisecond] milissegundo
        [second] segundo
        [minute] minuto
        [hour] hora
        [week] semana
        [month] mês
        [quarter] trimestre
        [fiscal_quarter] trimestre fiscal
        [year] ano
        [fiscal_year] ano fiscal
       *[day] dia
    }
metrics-not-verifiable = Essa resposta vem de uma métrica definida, por isso não precisa de aprovação.
