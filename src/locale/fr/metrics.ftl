metrics-by = { $metrics } par { $dimensions }
metrics-top = top { $count }
metrics-bottom = les { $count } derniers
metrics-since = depuis le { $day }
metrics-until = jusqu’au { $day }
metrics-before = Période précédente
metrics-change = Évolution
metrics-compared = { $title } : { $value }, contre { $before } pour { $period }
metrics-departs = Ce calcul ne suit pas la définition convenue de { $metric } et peut donc s’en écarter.
metrics-unit =
    { $unit ->
        [millisecond] milliseconde
        [second] seconde
        [minute] minute
        [hour] heure
        [week] semaine
        [month] mois
        [quarter] trimestre
        [fiscal_quarter] trimestre fiscal
        [year] année
        [fiscal_year] exercice
       *[day] jour
    }
metrics-not-verifiable = Cette réponse vient d’un indicateur défini et n’a pas besoin d’être approuvée.
