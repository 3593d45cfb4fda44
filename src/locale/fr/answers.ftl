headline-titled = { $title } : { $text }
headline-cell = { $heading } { $value }
headline-aside = { $text } ({ $aside })
headline-so-far = { $period }, à ce jour
headline-course = { $measure } passe de { $from } à { $to }.
headline-highest =
    { $names } { $count ->
        [one] arrive
       *[other] arrivent
    } en tête pour { $measure }, avec { $figure }.
headline-lowest =
    { $names } { $count ->
        [one] a
       *[other] ont
    } la valeur la plus basse pour { $measure }, avec { $figure }.
headline-of-those-shown = { $measure } (parmi les lignes affichées)
headline-range = { $measure } va de { $least } à { $most }.
headline-list = { $names }.
headline-rows = { $rows }.
headline-more-rows = plus de { $rows }.
headline-of-rows-shown = sur { $rows } à l’écran
headline-open-period = la dernière période n’est pas terminée
headline-skips-periods = les périodes sans données sont exclues de la moyenne
headline-no-label = (aucun)
headline-unreliable = Ne vous fiez pas à ce résultat. { $problems }
headline-no-rows = Aucun résultat ne correspond.
headline-no-value = Les données ne contiennent aucune valeur pour cela.
count-more-than = plus de { $count }
count-at-least = au moins { $count }
count-of = { $count } sur { $all }
number-words = zéro un deux trois quatre cinq six sept huit neuf dix onze douze
change-rose = a augmenté de { $size }
change-fell = a baissé de { $size }
change-stayed = n’a pas changé
change-up = en hausse de { $size }
change-down = en baisse de { $size }
change-unchanged = stable
change-above = { $size } de plus que
change-below = { $size } de moins que
change-level = à égalité avec
note-limited = Voici les { $kept } premiers résultats sur { $all }.
note-limited-uncounted = Voici les { $kept } premiers résultats ; il peut y en avoir d’autres.
note-capped = Des lignes manquent : voici les { $kept } premières sur { $rows }.
note-capped-uncounted = Des lignes manquent : voici les { $kept } premières, et toutes n’ont pas été comptées.
note-no-chart = Aucun graphique n’a été tracé. { $why }
note-run-again = Les lignes précédentes avaient expiré, j’ai donc relancé la requête.
note-not-saved = Cette réponse n’a pas pu être enregistrée : la question suivante l’ignorera.
note-scanned = Volume lu : { $size }.
note-scanned-at-most = Volume lu : { $size } au plus.
note-readers-unknown = Je n’ai pas pu vérifier qui est dans ce canal : { $why }.
clarify-database = De quelle base de données s’agit-il ?
comment-interrupted =
    La réponse a été interrompue avant la rédaction du { $kind ->
        [summary] résumé
       *[comment] commentaire
    }.
comment-left-out =
    Le { $kind ->
        [summary] résumé
       *[comment] commentaire
    } est omis, car les données ne le confirment pas.
comment-failed =
    Le { $kind ->
        [summary] résumé
       *[comment] commentaire
    } n’a pas pu être rédigé. { $why }
comment-unfinished =
    Le { $kind ->
        [summary] résumé
       *[comment] commentaire
    } est inachevé. { $why }
report-none-saved = Il n’y a aucun rapport enregistré.
report-saved = Rapports enregistrés :
report-name-one = Indiquez un rapport enregistré ou un sujet.
report-too-long = Un rapport compte au plus { $most } sections ; les autres sont omises.
report-section-failed = { $title } : échec.
report-section-unreliable = { $title } : peu fiable.
step-profile = Découverte des données
step-plan = Lecture de la question
step-look = Examen des données
step-run = Exécution de la requête
step-repair = Correction de la requête
step-chart = Tracé du graphique
step-comment = Lecture des résultats
headline-unnamed = valeur
note-redacted = Les secrets et coordonnées contenus dans { $column } étaient masqués pour la requête.
note-columns-left-out = Les colonnes de { $table } que vous ne pouvez pas lire sont omises.
note-private-columns = Omis par confidentialité : { $columns }.
note-rows-filtered = Seules les lignes de { $table } que vous pouvez voir sont incluses.
note-values-hidden = Certaines valeurs de { $column } sont masquées par confidentialité.
