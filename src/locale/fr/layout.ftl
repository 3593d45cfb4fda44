layout-first-rows = Les { $shown } premières sur { $total }
layout-latest-rows = Les { $shown } plus récentes sur { $total }
layout-more-than = plus de { $rows }
layout-first-columns = Les { $shown } premières colonnes sur { $total }
layout-by = { $figure } par { $keys }
layout-so-far = { $period } (en cours)
layout-week-in-sentence = la semaine du { $day }
layout-day-of-month = { $day } { $month }
layout-quarter = T{ $quarter }
layout-yes = Oui
layout-no = Non
layout-item = Élément
layout-value = Valeur
layout-days =
    { $count } { $count ->
        [one] jour
       *[other] jours
    }
layout-note = Remarque : { $note }
layout-verified = Requête vérifiée
layout-defined-metric = Indicateur défini
layout-sql-behind = Le SQL de cette réponse :
layout-cut-short = tronqué
layout-section-failed = La section { $number } a échoué : { $title }
layout-this-section-failed = Cette section a échoué. { $why }
layout-whole-report = Le rapport complet, à transférer ou à imprimer
layout-csv = Les lignes au format CSV
layout-csv-cut = Le fichier CSV est incomplet. { $cut }.
layout-chart = Le graphique
layout-not-attached = { $file } n’a pas pu être joint : { $why }.
layout-questions-to-try = Questions à essayer :
button-sql = Voir le SQL
button-csv = Télécharger le CSV
button-chart = En { $kind }
button-again = Relancer
button-schedule = Planifier
button-approve = Approuver
button-reject = Refuser
