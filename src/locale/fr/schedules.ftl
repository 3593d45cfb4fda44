cadence-minutes =
    { $n ->
        [one] chaque minute
       *[other] toutes les { $n } minutes
    }
cadence-hours =
    { $n ->
        [one] chaque heure
       *[other] toutes les { $n } heures
    }
cadence-at = { $days } à { $time } ({ $zone })
cadence-daily = chaque jour
cadence-weekday = jour ouvré
cadence-weekly = chaque { $days }
cadence-fortnightly = toutes les deux semaines, le { $days }
cadence-monthly = le { $day } de chaque mois
cadence-quarterly = le { $day } de chaque trimestre
cadence-day = jour { $day }
cadence-last-day = dernier jour
cadence-ordinals = premier deuxième troisième quatrième dernier
cadence-nth-weekday = { $nth } { $weekday }
cadence-moment = { $weekday } { $day } { $month } { $year } à { $time }
schedule-label = Envoi { $number }, « { $name } »
schedule-alert-label = Alerte { $number }, « { $name } »
schedule-sent = { $label } : { $when }.
schedule-sent-to = { $label }, pour { $to } : { $when }.
schedule-checked = { $label } : vérifiée { $when }.
schedule-checked-for = { $label }, pour { $to } : vérifiée { $when }.
schedule-next-run = Prochaine exécution : { $moment }.
schedule-is-paused = En pause.
schedule-how-to-end = Pour y mettre fin, dites « pause schedule { $number } » ou « remove schedule { $number } ».
schedule-not-kept = Rien n’a été programmé. { $why }
schedule-private-answer = Ce canal n’a pas accès à cette réponse. Écrivez-moi en message privé.
schedule-unknown-time = Je ne peux pas suivre « { $when } ».
schedule-examples = Essayez « chaque lundi à 9 h », « le 1er de chaque mois » ou « toutes les 2 heures ».
schedule-too-often = Il faut au moins { $minutes } minutes entre deux exécutions.
schedule-trial-failed = Un essai a échoué. Veuillez réessayer.
schedule-too-many = Chacun peut avoir { $own } envois, et { $all } au total. Supprimez-en un d’abord.
schedule-not-yours = Vous n’avez pas d’envoi { $number }. Seul son auteur ou un administrateur peut le modifier.
schedule-removed = L’envoi { $number } est supprimé.
schedule-paused = L’envoi { $number } est en pause. Dites « resume schedule { $number } » pour le relancer.
schedule-running = L’envoi { $number } est actif. { $next }
schedule-none = Il n’y a aucun envoi ici. Sous une réponse, dites « envoie ceci chaque lundi à 9 h ».
schedule-more = Et { $count } de plus.
schedule-how-to-change = Dites « pause », « resume » ou « remove », puis « schedule » et son numéro.
schedule-when = Quand dois-je l’envoyer ? Pour un autre horaire, répondez « envoie ceci chaque vendredi à 16 h ».
schedule-offered = En semaine à 9 h;Le lundi à 9 h;Le 1er du mois à 9 h
schedule-usage = Indiquez quoi envoyer et quand : un rapport enregistré ou une question, puis l’horaire.
schedule-filter-or-destination = Je ne sais pas si cette mention fait partie de la question ou désigne le destinataire. Posez d’abord la question seule, puis indiquez quand et où envoyer la réponse.
schedule-name-destination = Indiquez le canal ou la personne dans le même message que l’horaire.
schedule-unknown-person = Je ne sais pas qui est { $name }. Choisissez la personne dans la liste qu’ouvre @.
schedule-cannot-send = Je ne peux pas l’envoyer là : { $why }.
schedule-cannot-send-to = Je ne peux pas l’envoyer à { $to } : { $why }.
schedule-may-not-post = il faut un canal actif dont vous et Tally êtes membres, avec le droit d’y écrire
schedule-unchecked = Je n’ai pas pu vérifier les droits de { $to }.
schedule-unseen-by = { $to } n’a pas accès à ces données.
schedule-unseen-here = Ce canal n’a plus accès à ces données.
schedule-needs-approval = Une approbation est requise : impossible de l’envoyer à une autre personne.
schedule-query-failed = Sa requête n’a donné aucun résultat fiable.
schedule-not-sent = ⚠ { $label } : rien n’est parti. { $why }
schedule-set-up-by = Créé par { $name }.
schedule-late = En retard : c’était prévu le { $due }, et les chiffres sont ceux de maintenant.
schedule-report-heading = Rapport programmé : { $title }
schedule-had-to-pause = { $label } : en pause. { $why } Une fois cela réglé, dites « resume schedule { $number } ».
alert-promise = { $reading } Je vous préviendrai si cela change.
alert-unchecked = ⚠ { $label } : vérification impossible. { $why } Jusqu’à nouvel ordre, mon silence ne veut pas dire que tout va bien.
alert-stopped = Les données se sont arrêtées : rien n’est arrivé depuis le { $day }, donc « { $title } » ne peut pas être vérifié.
alert-figure-missing = Il manque un chiffre dans le résultat.
alert-rows-missing = La requête a omis des lignes, qui n’ont donc pas toutes été vérifiées.
alert-met = { $title } : { $figure }, soit { $threshold }.
alert-not-met = { $title } : { $figure }, ce qui n’est pas { $threshold }.
alert-met-for = { $title } : { $threshold } pour { $rows }.
alert-met-for-none = { $title } : aucun chiffre n’est { $threshold }.
alert-raised = 🔔 Alerte :
alert-cleared = ✓ Fin d’alerte :
alert-resumed = Les données arrivent de nouveau.
alert-mended = La vérification fonctionne de nouveau.
threshold-at-least = au moins { $amount }
threshold-at-most = au plus { $amount }
threshold-other-than = différent de { $amount }
threshold-above = plus de { $amount }
threshold-below = moins de { $amount }
threshold-exactly = exactement { $amount }
