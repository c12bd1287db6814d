from .reconcile import reconciled

taken_up = reconciled
